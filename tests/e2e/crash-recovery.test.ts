import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { labelled, node } from "./support/designer";
import { launch } from "./support/launch";

const FILE = "test.pipeline.json";
const ORDERS = {
  files: { "orders.csv": "status,qty\npaid,2\nopen,5\n" },
  pipeline: { steps: [{ id: "read", type: "read_file", path: "orders.csv" }] },
};

/** What the windows of this home have kept. */
function kept({ home }) {
  const folder = join(home, ".DATA/dev.pipewright.designer/unsaved");
  const names = readdirSync(folder).filter((name) => name.endsWith(".json"));
  return names.map((name) => readFileSync(join(folder, name), "utf8")).join("\n");
}

test("crash-recovery", async () => {
  const first = await launch(ORDERS);
  const original = first.read(FILE);
  await first.addStep("filter");
  await first.type("Keep records where", 'status == "open"');
  await expect.poll(() => first.column("qty")).toEqual(['"5"']);
  await expect.poll(() => kept(first)).toContain("open");
  await first.kill();

  const second = await launch({ after: first });
  await second.sees(".banner", `unsaved work on ${FILE}`);
  await second.sees(".recent", "test");
  await second.look("left-behind");
  await second.press("Restore");
  await second.select("filter");
  await second.sees(".cm-content", 'status == "open"');
  await expect.poll(() => second.column("qty")).toEqual(['"5"']);
  await second.sees(".document-title", "Unsaved");
  expect(second.read(FILE)).toBe(original);

  expect((await second.saved()).steps[1]).toMatchObject({ type: "filter", where: 'status == "open"' });
  await expect.poll(() => kept(second)).toBe("");
});

test("an untitled pipeline is offered to another window only once its own is gone", async () => {
  const first = await launch();
  await first.type("Name of pipeline", "Sketch");
  await first.addStep("inline");
  await expect.poll(() => kept(first)).toContain("inline");
  const second = await launch({ after: first });
  expect(await second.count(".banner")).toBe(0);
  await first.kill();

  await second.press("Restore");
  await second.find(node("inline"));
  await second.sees(".document-title", "Sketch");
});

test("a file that changes on disk is reloaded, or with unsaved work never lost without a choice", async () => {
  const designer = await launch(ORDERS);
  const theirs = (name) => JSON.stringify({ version: 1, name, ...ORDERS.pipeline });
  const put = (text) => writeFileSync(join(designer.home, FILE), text);
  put(theirs("First"));
  await designer.sees(".document-title", "First");

  await designer.type("Name of pipeline", "Mine");
  put(theirs("Second"));
  await designer.sees(".banner", "changed on disk");
  await designer.press("Keep mine");
  await designer.shortcut("s");
  await designer.sees("dialog", "The file has changed");
  await designer.look("conflict");
  expect(designer.read(FILE)).toBe(theirs("Second"));
  await designer.press("Save over it");
  await expect.poll(() => designer.read(FILE)).toContain("Mine");

  await designer.type("Name of pipeline", "Mine again");
  put(theirs("Third"));
  await designer.press("Load the file");
  await designer.sees(".document-title", "Third");
  await designer.click(labelled("Undo"));
  await designer.sees(".document-title", "Mine again");

  put('{"steps": [\n<<<<<<<');
  await designer.sees(".banner", "is damaged, and was left as it is: line 2, column 1");
  await designer.shortcut("s");
  await designer.sees("dialog", "was not saved");
  expect(designer.read(FILE)).toBe('{"steps": [\n<<<<<<<');
});
