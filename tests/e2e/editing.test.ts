import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { labelled, node } from "./support/designer";
import { launch } from "./support/launch";

const ORDERS = {
  files: { "orders.csv": "status,qty\npaid,2\nopen,5\n" },
  pipeline: {
    steps: [
      { id: "read", type: "read_file", path: "orders.csv", columns: { qty: "integer" } },
      { id: "keep", type: "filter", from: "read", where: "qty > 0" },
    ],
    layout: { read: [0, 0], keep: [336, 0] },
  },
};

test("typing, splicing, moving and deleting can each be undone and redone", async () => {
  const designer = await launch(ORDERS);
  await designer.select("keep");
  await designer.click(labelled("Keep records where"));
  await designer.keys(Key.END, Key.BACK_SPACE, "3");
  await expect.poll(() => designer.column("status")).toEqual(["open"]);

  await designer.dragFromPalette("compute", await designer.pointIn(".react-flow__edge"));
  const grip = await designer.pointIn(`${node("keep")} strong`);
  await designer.drag(grip, { x: grip.x, y: grip.y + 96 });
  const spliced = await designer.saved();
  expect(spliced.steps.map(({ from }) => from)).toEqual([undefined, "read", "compute"]);
  expect(spliced.layout.keep[1]).toBeGreaterThan(0);

  await designer.select("compute");
  await designer.keys(Key.DELETE);
  expect((await designer.saved()).steps.map(({ from }) => from)).toEqual([undefined, "read"]);
  await designer.shortcut("z");
  expect(await designer.saved()).toEqual(spliced);

  while ((await designer.count('[aria-label="Undo"]:enabled')) > 0) await designer.click(labelled("Undo"));
  expect(await designer.saved()).toEqual({ version: 1, ...ORDERS.pipeline });
  await designer.sees(".cm-content", "qty > 0");
  await designer.click(labelled("Redo"));
  await expect.poll(() => designer.texts(".cm-content")).not.toEqual(["qty > 0"]);
});

test("a misspelt field shows on the node and in the formula, and its fix is one click", async () => {
  const designer = await launch(ORDERS);
  await designer.select("keep");
  await designer.type("Keep records where", 'statsu == "paid"');
  await designer.sees(node("keep"), "1 problem");
  await expect.poll(() => designer.texts(".cm-lintRange-error")).toEqual(["statsu"]);
  await designer.run("Run not started");

  await designer.press("Use status");
  await designer.sees(node("keep"), "Ready");
  await designer.press("Data", '//*[@class="tabs"]');
  await expect.poll(() => designer.column("qty")).toEqual(["2"]);
});

test("fields are completed, and a renamed id takes its wires along", async () => {
  const designer = await launch(ORDERS);
  await designer.select("keep");
  await designer.sees(node("keep"), "Ready");
  await designer.type("Keep records where", "stat");
  await designer.click(".cm-tooltip-autocomplete li");
  await designer.keys(' != "paid"');
  await expect.poll(() => designer.column("qty")).toEqual(["5"]);

  await designer.select("read");
  await designer.press("Id, inputs");
  await designer.type("Id", "orders", Key.ENTER);
  await designer.find(node("orders"));
  expect((await designer.saved()).steps[1]).toMatchObject({ from: "orders", where: 'status != "paid"' });
});

test("values of different kinds look different, and markup is only text", async () => {
  const markup = '<img src="x"><b>bold</b>';
  const records = [null, "", "007", 7, "7", markup].map((value) => ({ value }));
  const designer = await launch({ pipeline: { steps: [{ id: "in", type: "inline", records }] } });
  await designer.select("in");
  await expect.poll(() => designer.column("value")).toEqual(["null", '""', '"007"', "7", '"7"', markup]);
  await designer.press("Follow a record");
  await designer.type("Record number", "6");
  await designer.sees(".changes", markup);
  expect(await designer.count("main img, main b")).toBe(0);
});

test("typed records, a parameter and a merge are all made in forms", async () => {
  const designer = await launch({ pipeline: { steps: [{ id: "a", type: "inline", records: [{ n: 1 }] }] } });
  await designer.press("Parameters");
  await designer.type("Add a parameter", "factor", Key.ENTER);
  await designer.type("factor", "10");

  await designer.addStep("inline");
  await designer.type("Add a column", "n", Key.ENTER);
  await designer.type("n of record 1", "0.25");
  await designer.type("Find a step", "compute", Key.ENTER);
  await designer.type("Add a field", "scaled", Key.ENTER);
  await designer.type("Formula for scaled", "n * params.factor");
  await expect.poll(async () => (await designer.column("scaled")).map(Number)).toEqual([2.5]);

  await designer.press("Id, inputs");
  await designer.choose("Add an input", "a");
  await designer.click(labelled("Read this first"));
  await expect.poll(async () => (await designer.column("scaled")).map(Number)).toEqual([10, 2.5]);
  expect(await designer.saved()).toMatchObject({ params: { factor: 10 }, steps: [{}, {}, { from: ["a", "inline"] }] });
});

test("a wire can be removed and drawn again, and steps selected with a box go together", async () => {
  const designer = await launch(ORDERS);
  const middle = await designer.pointIn(".react-flow__edge");
  await designer.drag(middle, middle);
  await designer.click(labelled("Remove this wire"));
  await designer.sees(node("keep"), "1 problem");
  expect((await designer.saved()).steps[1].from).toEqual([]);
  await designer.wire("read", "keep");
  await designer.sees(node("keep"), "Ready");

  await designer.driver.actions().keyDown(Key.SHIFT).perform();
  await designer.find(".react-flow__pane.selection");
  await designer.drag(await designer.pointIn(".canvas", 0.1, 0.2), await designer.pointIn(".canvas", 0.9, 0.8));
  await designer.driver.actions().keyUp(Key.SHIFT).perform();
  await designer.sees(".inspector", "2 steps selected");
  await designer.keys(Key.DELETE);
  await designer.find(".welcome");
});
