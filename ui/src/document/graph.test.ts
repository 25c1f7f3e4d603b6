import { expect, test } from "vitest";
import { GraphEdits } from "./graph";
import { parse } from "./json";
import { positionOf, withEveryStepPlaced } from "./layout";
import { readPipeline, writePipeline } from "./pipeline";
import { canConnect, inFlowOrder, wireId } from "./wiring";

const graph = new GraphEdits({
  isSource: (type) => type === "source",
  sideOf: (type) => (type === "join" ? "with" : undefined),
});
const plain = (pipeline) => JSON.parse(writePipeline(pipeline));
const froms = (pipeline) => Object.fromEntries(plain(pipeline).steps.map(({ id, from }) => [id, from]));
const wire = (step, to, port = "main") => ({ step, port, to });

const pipeline = readPipeline(
  JSON.stringify({
    steps: [{ id: "a", type: "source" }, { id: "b" }, { id: "c" }, { id: "d", from: ["b.rejected", "a"] }],
    layout: { a: [0, 0], b: [168, 0], c: [336, 0], d: [336, 144] },
  }),
);

test("an omitted from is the step above", () => {
  expect(graph.wires(pipeline)).toEqual([wire("a", "b"), wire("b", "c"), wire("b", "d", "rejected"), wire("a", "d")]);
});

test("a rename follows into from and layout, and touches nothing else", () => {
  const renamed = graph.rename(pipeline, "b", "check");
  expect(froms(renamed)).toEqual({ a: undefined, check: undefined, c: undefined, d: ["check.rejected", "a"] });
  expect(Object.keys(plain(renamed).layout)).toEqual(["a", "check", "c", "d"]);
});

test("removing a step closes the gap on its main port only", () => {
  const without = graph.remove(pipeline, ["b"], []);
  expect(graph.wires(without)).toEqual([wire("a", "c"), wire("a", "d")]);
  expect(plain(without).layout).not.toHaveProperty("b");
});

test("a step that loses its wire does not fall back on the step above", () => {
  expect(froms(graph.remove(pipeline, [], [wireId(wire("b", "c"))])).c).toEqual([]);
});

test("a spliced step keeps the merge order and makes room", () => {
  const spliced = graph.splice(pipeline, parse('{"id":"x","from":[]}'), wire("b", "d", "rejected"));
  expect(froms(spliced)).toMatchObject({ x: "b.rejected", d: ["x", "a"] });
  expect(plain(spliced).layout).toMatchObject({ x: [336, 144], d: [504, 144], c: [336, 0] });
});

test("wiring the errors port routes failures to it", () => {
  const wired = graph.connect(pipeline, wire("c", "d", "errors"));
  expect(plain(wired).steps[2].on_error).toBe("route");
  expect(froms(wired).d).toEqual(["b.rejected", "a", "c.errors"]);
});

test("the order of a merge can be changed", () => {
  expect(froms(graph.readFirst(pipeline, wire("a", "d"))).d).toEqual(["a", "b.rejected"]);
});

test("cycles and repeated wires are refused", () => {
  const wires = graph.wires(pipeline);
  const allowed = [wire("c", "b"), wire("b", "b"), wire("a", "b"), wire("a", "c")].map((it) => canConnect(it, wires));
  expect(allowed).toEqual([false, false, false, true]);
});

test("flow order puts inputs first, and ends on a cycle", () => {
  expect(inFlowOrder(["c", "b", "a"], [wire("a", "b"), wire("b", "c")])).toEqual(["a", "b", "c"]);
  expect(inFlowOrder(["a", "b"], [wire("a", "b"), wire("b", "a")])).toHaveLength(2);
});

test("a file without a layout is laid out from left to right", () => {
  const bare = readPipeline('{"steps":[{"id":"a","type":"source"},{"id":"b"}]}');
  const placed = withEveryStepPlaced(bare, graph.wires(bare));
  expect([positionOf(placed, "a"), positionOf(placed, "b")]).toEqual([
    { x: 0, y: 0 },
    { x: 168, y: 0 },
  ]);
});

test("the wires of a port follow its rename, and go with it", () => {
  const port = { step: "b", port: "rejected" };
  expect(froms(graph.renamePort(pipeline, port, "late")).d).toEqual(["b.late", "a"]);
  expect(froms(graph.renamePort(pipeline, port, undefined)).d).toBe("a");
});

test("a side input follows renames, splices and deletes, and never enters from", () => {
  const steps = [
    { id: "t", type: "source" },
    { id: "u" },
    { id: "a", type: "source" },
    { id: "j", type: "join", with: "u" },
  ];
  const joining = readPipeline(JSON.stringify({ steps }));
  const side = (step) => ({ ...wire(step, "j"), side: "with" });
  const edited = [
    graph.rename(joining, "u", "v"),
    graph.splice(joining, parse('{"id":"x","from":[]}'), side("u")),
    graph.connect(joining, side("a")),
    graph.remove(joining, ["u"], []),
    graph.remove(joining, ["t", "u"], []),
  ];
  expect(edited.map((it) => plain(it).steps.at(-1).with)).toEqual(["v", "x", "a", "t", ""]);
  for (const it of edited) expect(graph.mainWires(it).filter(({ to }) => to === "j")).toEqual([wire("a", "j")]);
});

test("a step that moves into a wire closes its gap, keeps its other ports, and makes no loop", () => {
  const moved = graph.moveInto(pipeline, "b", wire("a", "d"));
  expect(froms(moved)).toEqual({ a: undefined, c: undefined, b: "a", d: ["b.rejected", "b"] });
  expect(graph.canMoveInto(pipeline, "c", wire("a", "d"))).toBe(true);
  expect(graph.canMoveInto(pipeline, "b", wire("b", "c"))).toBe(false);
  const longer = graph.connect(pipeline, wire("d", "c"));
  expect(graph.canMoveInto(longer, "b", wire("d", "c"))).toBe(false);
});
