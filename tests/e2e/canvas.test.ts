import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { labelled, node } from "./support/designer";
import { startEndpoint } from "./support/endpoint";
import { launch } from "./support/launch";

const ORDERS = {
  files: { "orders.csv": "status,qty\npaid,2\nopen,5\n" },
  pipeline: {
    params: { least: 3, unused: 1 },
    connections: { practice: { type: "sandbox" } },
    steps: [
      { id: "read", type: "read_file", path: "orders.csv", columns: { qty: "integer" } },
      { id: "keep", type: "filter", from: "read", where: "qty > params.least" },
      {
        id: "send",
        type: "write_http",
        from: "keep",
        connection: "practice",
        upsert: { method: "PUT", url: "/{{qty}}" },
      },
    ],
    layout: { read: [0, 0], keep: [264, 0], send: [528, 0] },
  },
};

const wires = async (designer) =>
  (
    await designer.driver.executeScript(
      "return [...document.querySelectorAll('.react-flow__edge')].map((it) => it.ariaLabel)",
    )
  )
    .map((label) => label.replace("Wire from ", "").replace(" to ", ">"))
    .toSorted()
    .join(" ");
const hasWires = (designer, wanted) => expect.poll(() => wires(designer)).toBe(wanted);
const moveTo = (designer, point) =>
  designer.driver
    .actions()
    .move({ ...point, duration: 0 })
    .perform();

test("a pipeline is walked, built, wired and taken apart with the keyboard alone", async () => {
  const designer = await launch(ORDERS);
  await designer.chord(Key.CONTROL, Key.SHIFT, "p");
  await designer.keys("read", Key.ENTER, Key.ARROW_RIGHT);
  await designer.find(`${node("keep")}.selected`);
  await designer.keys("sor");
  await designer.look("quick-add");
  await designer.keys(Key.ENTER);
  await hasWires(designer, "keep>send keep>sort read>keep");

  await designer.shortcut("l");
  await designer.keys("sort → send", Key.ENTER);
  await hasWires(designer, "keep>send keep>sort read>keep sort>send");
  await designer.shortcut("u");
  await designer.keys("send", Key.ENTER);
  await designer.shortcut("j");
  await designer.keys("read", Key.ENTER);
  await hasWires(designer, "keep>send read>sort sort>keep");

  await designer.chord(Key.CONTROL, Key.ARROW_DOWN);
  await designer.chord(Key.CONTROL, Key.SHIFT, "n");
  await designer.find(".note-node textarea:focus");
  await designer.keys("Ask Finance which orders count", Key.ESCAPE);
  const saved = await designer.saved();
  expect(saved.layout.sort).toEqual([168, 24]);
  expect(saved.notes).toEqual({ note: "Ask Finance which orders count" });
  expect(saved.layout["notes.note"]).toHaveLength(2);
  expect(await designer.texts(".problem-row, .tabs .badge")).toHaveLength(1);

  await designer.shortcut("k");
  await designer.look("commands");
  await designer.keys("arrange", Key.ENTER);
  expect((await designer.saved()).layout.sort).toEqual([168, 0]);
  await designer.shortcut("k");
  await designer.keys("minimap", Key.ENTER);
  await expect.poll(() => designer.count(".react-flow__minimap-node")).toBe(5);
  await designer.look("note");

  await designer.keys(Key.ARROW_DOWN, Key.ARROW_RIGHT, Key.ENTER);
  await designer.find('.inspector [data-setting^="by"] :focus');
  await designer.chord(Key.SHIFT, Key.F6);
  await designer.chord(Key.SHIFT, Key.ARROW_RIGHT);
  await designer.keys(Key.DELETE);
  await hasWires(designer, "read>send");
});

test("steps are added at the pointer and at a loose wire, and spliced in, each as one undo step", async () => {
  const designer = await launch(ORDERS);
  await designer.click(".wire-count[aria-label$='1 record in the sample']");
  await expect.poll(() => designer.column("qty")).toEqual(["5"]);

  await designer.drag(
    await designer.pointIn(`${node("read")} [data-handleid="main"]`),
    await designer.pointIn(".canvas", 0.4, 0.82),
  );
  await designer.find(".picker");
  await designer.keys("compute", Key.ENTER);
  await hasWires(designer, "keep>send read>compute read>keep");
  await designer.shortcut("z");
  await expect.poll(() => designer.count(node("compute"))).toBe(0);

  await designer.keys(Key.ESCAPE);
  const empty = await designer.pointIn(".canvas", 0.4, 0.82);
  await moveTo(designer, empty);
  await designer.keys("sort", Key.ENTER);
  const grip = await designer.pointIn(`${node("sort")} strong`);
  expect(Math.hypot(grip.x - empty.x, grip.y - empty.y)).toBeLessThan(20);
  await designer.drag(grip, await designer.pointIn('[aria-label="Wire from keep to send"]'));
  await hasWires(designer, "keep>sort read>keep sort>send");
  await designer.shortcut("z");
  await hasWires(designer, "keep>send read>keep");
  expect(await designer.pointIn(`${node("sort")} strong`)).toEqual(grip);

  await designer.select("keep");
  await designer.type("Keep records where", "qtty > 1");
  await designer.select("read");
  await designer.click(`${node("keep")} button.step-status`);
  await designer.find('[data-setting="where"] .cm-content:focus');
});

test("copied steps reach another window with what they need, and text keeps its own keys", async () => {
  const first = await launch(ORDERS);
  await first.select("keep");
  await first.nativeKeys("ctrl+d");
  await first.find(`${node("keep_2")}.selected`);
  await first.nativeKeys("ctrl+x");
  await first.sees(".canvas-remark", "Cut 1 step");
  await first.select("read");
  await first.click(labelled("Path"));
  for (const keys of ["ctrl+a", "Delete", "x"]) await first.nativeKeys(keys);
  await expect.poll(async () => (await first.find(labelled("Path"))).getAttribute("value")).toBe("x");
  expect(await first.count(".step-node")).toBe(3);

  await first.select("keep");
  await first.chord(Key.SHIFT, Key.ARROW_RIGHT);
  await first.shortcut("c");
  await first.sees(".canvas-remark", "Copied 2 steps");

  const second = await launch({ pipeline: { steps: [{ id: "keep", type: "inline", records: [{ qty: 4 }] }] } });
  await second.shortcut("v");
  await second.sees(".canvas-remark", "Pasted 2 steps");
  const { params, connections, steps } = await second.saved();
  expect({ params, connections }).toEqual({ params: { least: 3 }, connections: ORDERS.pipeline.connections });
  expect(steps.map(({ id, from }) => [id, from])).toEqual([
    ["keep", undefined],
    ["keep_2", []],
    ["send", "keep_2"],
  ]);
});

test("a drag among 200 steps redraws only what moves, and is one edit", async () => {
  const ids = Array.from({ length: 200 }, (_, index) => `s${index}`);
  const steps = ids.map((id, at) =>
    at % 20 ? { id, type: "compute", set: { n: "n + 1" } } : { id, type: "inline", records: [{ n: 1 }] },
  );
  const layout = Object.fromEntries(ids.map((id, at) => [id, [(at % 20) * 168, Math.floor(at / 20) * 144]]));
  const designer = await launch({ pipeline: { steps, layout } });
  await designer.sees(node("s199"), "Ready");
  await designer.select("s45");
  await designer.chord(Key.SHIFT, Key.ARROW_RIGHT);
  await designer.sees(".inspector", "2 steps selected");
  await designer.driver.executeScript(`
    window.redrawn = new Set();
    const partOf = ({ target }) => (target.closest ? target : target.parentElement).closest(".react-flow__node, [aria-busy]");
    new MutationObserver((changes) => changes.map(partOf).forEach((part) => part && redrawn.add(part.dataset.id ?? "preview")))
      .observe(document.body, { subtree: true, attributes: true, childList: true, characterData: true });`);
  const grip = await designer.pointIn(`${node("s45")} strong`);
  await designer.drag(grip, { x: grip.x + 10, y: grip.y + 60 });
  const saved = await designer.saved();
  expect((await designer.driver.executeScript("return [...redrawn]")).toSorted()).toEqual(["s45", "s46"]);
  expect(ids.filter((id) => String(saved.layout[id]) !== String(layout[id]))).toEqual(["s45", "s46"]);
  await designer.shortcut("z");
  expect(await designer.saved()).toEqual({ version: 1, steps, layout });
});

test("a wire shows its count and its rate while a run goes on", async () => {
  const api = await startEndpoint((_, count) => (count < 3 ? 200 : undefined));
  const designer = await launch({
    pipeline: {
      connections: { api: { type: "http", base_url: api.url } },
      steps: [
        { id: "in", type: "inline", records: [{ n: 1 }, { n: 2 }, { n: 3 }] },
        { id: "send", type: "write_http", connection: "api", upsert: { method: "PUT", url: "/{{n}}" } },
      ],
    },
  });
  await designer.sees(node("send"), "Ready");
  await designer.shortcut("r");
  await designer.click("dialog .primary");
  await designer.sees('.wire-count[data-from="run"]', "3");
  await designer.sees(".wire-rate", "/s");
  await designer.shortcut(".");
  await designer.sees(node("send"), "Stopped");
  expect(await designer.count(".wire-rate")).toBe(0);
});
