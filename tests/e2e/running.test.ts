import { existsSync } from "node:fs";
import { join } from "node:path";
import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { node } from "./support/designer";
import { startEndpoint } from "./support/endpoint";
import { launch } from "./support/launch";

const sending = (count, url) => ({
  files: { "bins.csv": ["n", ...Array.from({ length: count }, (_, n) => n + 1)].join("\n") },
  pipeline: {
    connections: { api: { type: "http", base_url: url } },
    steps: [
      { id: "read", type: "read_file", path: "bins.csv" },
      { id: "send", type: "write_http", connection: "api", concurrency: 1, upsert: { method: "PUT", url: "/{{n}}" } },
      { id: "copy", type: "write_file", from: "read", path: "copy.csv" },
    ],
  },
});

test("counts are live, and Cancel ends a run that is waiting for an answer", async () => {
  const endpoint = await startEndpoint((_, number) => (number <= 3 ? 200 : undefined));
  const designer = await launch(sending(500, endpoint.url));
  await designer.click(".toolbar .run.primary");
  await designer.press("Run now");
  await expect.poll(() => designer.texts(`${node("send")} .port-count`)).toEqual(["3"]);
  await designer.press("Cancel");
  await designer.sees(".run-result", "Run cancelled");
  expect(endpoint.take().length).toBeLessThanOrEqual(4);
  expect(existsSync(join(designer.home, "copy.csv"))).toBe(false);
});

test("a refused request names its step and record, and a dry run sends nothing", async () => {
  const endpoint = await startEndpoint(({ url }) => (url === "/2" ? 422 : 200));
  const designer = await launch(sending(3, endpoint.url));
  await designer.press("Dry run");
  await designer.sees(".run-result", "Dry run succeeded");
  expect(endpoint.take()).toEqual([]);

  await designer.run("Run failed");
  await designer.sees(".problem-row", "422");
  await designer.sees(node("send"), "Failed");
  await designer.press("To look at");
  await designer.press("Follow record 2");
  await designer.select("send");
  await designer.sees(".visit-detail .request", `${endpoint.url}/2`);
});

test("a token reaches the API and never the file, and belongs to one environment", async () => {
  const endpoint = await startEndpoint();
  const designer = await launch(sending(1, endpoint.url));
  await designer.choose("Sign in with", "bearer");
  await designer.type("Token for Development", "tk-4711", Key.ENTER);
  await designer.sees(".inspector", "held in memory");
  await designer.run();
  expect(endpoint.take()).toMatchObject([{ authorization: "Bearer tk-4711" }]);

  await designer.shortcut("s");
  await expect.poll(() => designer.read("test.pipeline.json")).toContain("${secret:API_TOKEN}");
  expect(designer.read("test.pipeline.json")).not.toContain("tk-4711");

  await designer.choose("Environment", "Test");
  await designer.sees(".inspector", "No value is stored for Test");
  await designer.click(".toolbar .run.primary");
  await designer.sees("dialog", "no value is set for the secret API_TOKEN");
  await designer.awaitRun("Run not started");
  await designer.sees(".problem-row", "API_TOKEN");
  expect(endpoint.take()).toEqual([]);
});
