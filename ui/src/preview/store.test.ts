import { expect, test, vi } from "vitest";
import { bridge } from "../bridge/bridge";
import { loadCatalogue } from "../catalogue/store";
import { readPipeline } from "../document/pipeline";
import { useDocument } from "../document/store";
import { keyOf, refreshPreview, usePreview, watch } from "./store";

/** Holds each call to a command until the test answers it. */
function held(command) {
  const calls = [];
  vi.spyOn(bridge, command).mockImplementation((...args) => new Promise((answer) => calls.push({ args, answer })));
  return calls;
}

const cell = (row) => ({ kind: "value", selection: { ports: [] }, row, column: "a" });
const text = (words) => ({ kind: "value", text: words, of: "text" });

function answer({ args: [, { questions }], answer: give }, words, lists = {}) {
  const check = { problems: [], steps: { in: { ports: ["main"], input: [], output: [], remark: words } } };
  give({ check, fields: { in: ["x", "x"] }, new_fields: lists, steps: {}, replies: questions.map(() => text(words)) });
  return vi.runAllTimersAsync();
}

test("nothing of an older preview is shown over a newer one, and an edit takes one round trip", async () => {
  vi.useFakeTimers();
  vi.spyOn(bridge, "catalogue").mockResolvedValue({ steps: [] });
  await loadCatalogue();
  useDocument.setState({ pipeline: readPipeline('{"steps": [{"id": "in"}]}') });
  const [previews, asks] = [held("refreshPreview"), held("askSample")];
  const edit = () => (refreshPreview(), vi.runAllTimersAsync());
  const shown = (row) => usePreview.getState().replies.get(keyOf(cell(row)))?.text;
  const step = () => usePreview.getState().preview.check.steps.in;

  watch(keyOf(cell(0)));
  await edit();
  await edit();
  await answer(previews[1], "second", { x: [{ path: "a", kind: "text" }] });
  await answer(previews[0], "first");
  expect([step().remark, shown(0), asks.length]).toEqual(["second", "second", 0]);
  const fields = step().output;

  watch(keyOf(cell(1)));
  await edit();
  await answer(previews[2], "third");
  asks[0].answer([text("second")]);
  await vi.runAllTimersAsync();
  expect([shown(0), shown(1)]).toEqual(["third", "third"]);
  expect(previews[2].args[1].known_fields).toEqual(["x"]);
  expect(step().output).toBe(fields);
});
