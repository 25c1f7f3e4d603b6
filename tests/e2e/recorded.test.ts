import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { labelled } from "./support/designer";
import { startEndpoint } from "./support/endpoint";
import { launch, runner } from "./support/launch";

const ORDERS = "code,email,qty\nA-1,quill@fjord.example,4\nB-2,wren@heath.example,12\nC-3,moss@heath.example,30\n";

const orders = (url) => ({
  files: { "orders.csv": ORDERS },
  pipeline: {
    connections: { shop: { type: "http", base_url: url } },
    steps: [
      { id: "read", type: "read_file", path: "orders.csv", columns: { qty: "integer" } },
      { id: "total", type: "compute", from: "read", set: { total: "qty * 2" } },
      { id: "ask", type: "http_request", from: "total", connection: "shop", url: "/people/{{email}}" },
      { id: "send", type: "write_http", from: "ask", connection: "shop", upsert: { method: "PUT", url: "/{{code}}" } },
    ],
  },
});

test("typing asks the API nothing again, and a pinned sample outlasts its file and the window", async () => {
  const api = await startEndpoint();
  const designer = await launch(orders(api.url));
  await designer.select("total");
  await designer.sees(".preview-origins", "Answers from");
  expect(api.take()).toHaveLength(3);
  await designer.type("Formula for total", "qty * 10");
  await expect.poll(() => designer.column("total")).toEqual(["40", "120", "300"]);
  expect(api.take()).toEqual([]);
  await designer.click(labelled("Refresh the answers"));
  await designer.select("read");
  expect(api.take()).toHaveLength(3);

  await designer.click(labelled("Pin this sample"));
  await designer.sees(".bottom-panel .notice", "Previews use 3 records pinned");
  await designer.look("pinned-sample");
  expect(JSON.stringify(await designer.saved())).not.toContain("quill");
  await designer.kill();

  rmSync(join(designer.home, "orders.csv"));
  const again = await launch({ after: designer, open: "test.pipeline.json" });
  await again.select("total");
  await expect.poll(() => again.column("total")).toEqual(["40", "120", "300"]);
  writeFileSync(join(designer.home, "orders.csv"), "code,email,qty\nZ-9,new@heath.example,1\n");
  await again.press("Pinned sample");
  await again.press("Unpin");
  await expect.poll(() => again.column("code")).toEqual(["Z-9"]);
});

test("a masked test catches an edit, whose effect is compared with the saved file", async () => {
  const api = await startEndpoint();
  const designer = await launch(orders(api.url));
  await designer.press("Tests");
  await designer.sees(".hint", "No tests yet");
  await designer.press("Save as test");
  await designer.sees(".mask-choices", "Seems personal");
  await designer.look("save-as-test");
  await designer.press("Save the test");
  await designer.sees(".bottom-panel", "1 of 1 test passed");
  expect(designer.read("test.tests/sample.test.json")).not.toMatch(/quill|heath/);
  api.take();
  expect((await runner(["test"], designer.home)).stderr).toContain("1 passed");
  expect(api.take()).toEqual([]);

  await designer.select("total");
  await designer.type("Formula for total", "clamp(qty * 2, 0, 20)");
  await designer.press("Tests");
  await designer.sees(".test-results", "Failed, with 2 differences");
  expect(await designer.texts(".differences tbody:first-of-type td")).toEqual(["json.total", "24", "20"]);
  await designer.look("failed-test");

  await designer.chord(Key.CONTROL, Key.SHIFT, "d");
  await designer.sees('.impact [aria-label="Requests"]', "2 changed");
  await designer.sees(".impact", "By field: json.total (2)");
  expect((await (await designer.find(".impact")).getRect()).height).toBeGreaterThan(200);
  await designer.look("comparison");
  await designer.press("Close", "//dialog");

  await designer.press("Expect this instead");
  await designer.press("Update", "//dialog");
  await designer.sees(".bottom-panel", "1 of 1 test passed");
  expect(api.take().filter(({ method }) => method !== "GET")).toEqual([]);
});
