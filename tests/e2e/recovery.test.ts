import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { labelled } from "./support/designer";
import { startEndpoint } from "./support/endpoint";
import { launch, runner } from "./support/launch";

const bins = (count) => ["n", ...Array.from({ length: count }, (_, n) => n + 1)].join("\n");
const urls = (endpoint) => endpoint.take().map(({ url }) => url);

const posting = (count, url, settings, ...between) => ({
  files: { "bins.csv": bins(count) },
  pipeline: {
    connections: { api: { type: "http", base_url: url } },
    steps: [
      { id: "read", type: "read_file", path: "bins.csv" },
      ...between,
      {
        id: "send",
        type: "write_http",
        connection: "api",
        concurrency: 1,
        upsert: { method: "POST", url: "/{{n}}" },
        ...settings,
      },
    ],
  },
});

test("the history pages through failed records, also of the runner's runs, and resends only those", async () => {
  let isOpen = false;
  const endpoint = await startEndpoint(({ url }) => (isOpen || url === "/1" ? 200 : 422));
  const designer = await launch(posting(53, endpoint.url, { on_error: "discard" }));
  await runner(["run", "test.pipeline.json"], designer.home).catch(() => {});
  expect(urls(endpoint)).toHaveLength(53);

  await designer.press("History");
  await designer.press("To look at 52");
  await designer.click(labelled("Next page"));
  await expect.poll(() => designer.texts(".trouble-list strong")).toEqual(["52", "53"]);
  await designer.sees('.trouble [aria-label="Request"]', `${endpoint.url}/52`);
  await designer.sees(".trouble", "422");
  await designer.look("history");

  isOpen = true;
  await designer.press("Resend failed");
  await designer.sees('[data-step="send"] [data-outcome="sent"]', "52");
  expect(urls(endpoint)).not.toContain("/1");
});

test("an unfinished run is resumed, and a record in doubt is skipped", async () => {
  const statuses = { "/2": [422, 200], "/3": ["hang up"] };
  const endpoint = await startEndpoint(({ url }) => statuses[url]?.shift() ?? 200);
  const designer = await launch(posting(4, endpoint.url));
  await designer.run("Run failed");
  await designer.click(".toolbar .run.primary");
  await designer.sees(".problem-row", "Go on from there with “Resume”");
  expect(urls(endpoint)).toEqual(["/1", "/2"]);
  await designer.look("unfinished");

  await designer.press("Resume");
  await designer.press("Skip those in doubt");
  await designer.look("doubt");
  await designer.press("Skip those in doubt", "//dialog");
  await designer.sees(".run-result", "Run succeeded");
  expect(urls(endpoint)).toEqual(["/2", "/3", "/4"]);
});

test("a killed run is resumed in the next window, and its record in doubt is resent", async () => {
  let answers = false;
  const endpoint = await startEndpoint(({ url }) => (answers || url !== "/3" ? 200 : undefined));
  const killed = await launch(posting(5, endpoint.url));
  await killed.click(".toolbar .run.primary");
  await killed.press("Run now");
  await killed.sees('[data-step="send"] [data-outcome="sent"]', "2");
  const sent = [];
  await expect.poll(() => sent.push(...urls(endpoint))).toBe(3);
  await killed.kill();

  answers = true;
  const designer = await launch({ after: killed, open: "test.pipeline.json" });
  await designer.press("History");
  await designer.sees(".run-result", "Run 1 unfinished");
  await designer.look("killed");
  await designer.press("Resume");
  await designer.press("Resend those in doubt");
  expect(urls(endpoint)).toEqual(["/4", "/5"]);
  await designer.press("Resend those in doubt", "//dialog");
  await designer.sees(".run-result", "Run succeeded");
  expect(urls(endpoint)).toEqual(["/3"]);
});

test("a run whose input has changed cannot be resumed, and starts over once that is confirmed", async () => {
  const statuses = { "/2": [422] };
  const endpoint = await startEndpoint(({ url }) => statuses[url]?.shift() ?? 200);
  const designer = await launch(posting(2, endpoint.url));
  await designer.run("Run failed");
  endpoint.take();
  writeFileSync(join(designer.home, "bins.csv"), bins(3));
  await designer.press("Resume");
  await designer.sees(".problem-row", "nput has changed");
  await designer.press("Start over");
  expect(urls(endpoint)).toEqual([]);
  await designer.press("Start over", "//dialog");
  await designer.sees(".run-result", "Run succeeded");
  expect(urls(endpoint)).toEqual(["/1", "/2", "/3"]);
});

test("a mass delete waits to be confirmed, and Resync sends what is unchanged", async () => {
  const endpoint = await startEndpoint();
  const changes = { id: "changes", type: "detect_changes", key: ["n"], deletes: true };
  const designer = await launch(
    posting(3, endpoint.url, { delete: { method: "DELETE", url: "/gone/{{n}}" } }, changes),
  );
  await designer.run();
  endpoint.take();
  writeFileSync(join(designer.home, "bins.csv"), bins(1));
  await designer.run("Run failed");
  await designer.press("Confirm the deletes");
  expect(urls(endpoint)).toEqual([]);
  await designer.press("Confirm the deletes", "//dialog");
  await designer.press("Resync");
  expect(urls(endpoint)).toEqual(["/gone/2", "/gone/3"]);
  await designer.press("Resync", "//dialog");
  await expect.poll(() => urls(endpoint)).toEqual(["/1"]);
});

test("a copy does not post again what its original knows it delivered, until that is confirmed", async () => {
  const endpoint = await startEndpoint();
  const designer = await launch(posting(2, endpoint.url, {}, { id: "changes", type: "detect_changes", key: ["n"] }));
  await designer.run();
  endpoint.take();
  await designer.nativeKeys("ctrl+shift+s");
  await designer.answerDialog("Save the pipeline", join(designer.home, "copy.pipeline.json"));
  await designer.sees("dialog", "its first run counts them all as new");
  await designer.keys(Key.ESCAPE);
  await designer.click(".toolbar .run.primary");
  await designer.sees(".problem-row", "saved from test.pipeline.json without its run state");
  await designer.look("saved-as");
  await designer.press("Start over");
  expect(urls(endpoint)).toEqual([]);
  await designer.press("Start over", "//dialog");
  await designer.awaitRun();
  expect(urls(endpoint)).toEqual(["/1", "/2"]);
});

test("a pipeline that detects changes is given a file before it first sends, and so remembers that", async () => {
  const endpoint = await startEndpoint();
  const { pipeline } = posting(0, endpoint.url, {}, { id: "changes", type: "detect_changes", key: ["n"] });
  const designer = await launch({
    pipeline: { ...pipeline, steps: pipeline.steps.with(0, { id: "read", type: "inline", records: [{ n: 1 }] }) },
  });
  await designer.select("read");
  await designer.shortcut("a");
  await designer.shortcut("c");
  await designer.sees(".canvas-remark", "Copied 3 steps");
  await designer.click(labelled("New"));
  await designer.find(".welcome");
  await designer.shortcut("v");
  await designer.sees(".canvas-remark", "Pasted 3 steps");

  await designer.click(".toolbar .run.primary");
  await designer.sees("dialog h2", "Save it before it runs?");
  await designer.look("save-first");
  await designer.press("Save", "//dialog");
  await designer.answerDialog("Save the pipeline", join(designer.home, "new.pipeline.json"));
  await designer.awaitRun();
  await runner(["run", "new.pipeline.json"], designer.home);
  expect(urls(endpoint)).toEqual(["/1"]);
});
