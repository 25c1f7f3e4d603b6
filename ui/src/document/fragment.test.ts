import { expect, test } from "vitest";
import { fragmentOf, withFragment } from "./fragment";
import { readPipeline, writePipeline } from "./pipeline";

const inlets = { isSource: (type) => type === "source", sideOf: (type) => (type === "join" ? "with" : undefined) };
const read = (pipeline) => readPipeline(JSON.stringify(pipeline));
const plain = (pipeline) => JSON.parse(writePipeline(pipeline));

test("a copy keeps the wires inside it under new ids, and none that lead in", () => {
  const pipeline = read({
    steps: [{ id: "a", type: "source" }, { id: "b" }, { id: "c", type: "join", from: "a", with: "b.rejected" }],
    notes: { note: "Why" },
    layout: { a: [0, 0], b: [100, 0], c: [200, 50], "notes.note": [100, -80] },
  });
  const fragment = fragmentOf(pipeline, ["b", "c", "notes.note"], inlets);
  const [merged, keys] = withFragment(pipeline, fragment, { x: 0, y: 500 }, inlets);
  expect(keys).toEqual(["b_2", "c_2", "notes.note_2"]);
  expect(plain(merged).steps.slice(3)).toEqual([
    { id: "b_2", from: [] },
    { id: "c_2", type: "join", from: [], with: "b_2.rejected" },
  ]);
  expect(plain(merged).layout).toMatchObject({ b_2: [0, 580], c_2: [100, 630], "notes.note_2": [0, 500] });
});

test("a paste adds parameters with their environments, and changes none that is there", () => {
  const fragment = read({
    params: { host: "theirs", size: 1 },
    environments: { Production: { params: { host: "theirs too", size: 2 } } },
    steps: [{ id: "a" }],
  });
  const [merged] = withFragment(read({ params: { host: "mine" }, steps: [] }), fragment, { x: 0, y: 0 }, inlets);
  expect(plain(merged).params).toEqual({ host: "mine", size: 1 });
  expect(plain(merged).environments).toEqual({ Production: { params: { size: 2 } } });
});
