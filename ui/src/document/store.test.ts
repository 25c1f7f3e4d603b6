import { beforeEach, expect, test, vi } from "vitest";
import { withEntry } from "./json";
import { withPositions } from "./layout";
import { emptyPipeline } from "./pipeline";
import { edit, isUnsaved, load, onDraftChange, redo, undo, useDocument } from "./store";

const name = () => useDocument.getState().pipeline.get("name");
const rename = (to, typing) => edit((pipeline) => withEntry(pipeline, "name", to), { typing });

beforeEach(() => load(emptyPipeline(), null, "."));

test("a burst of typing is one undo step, and undoing it all leaves nothing unsaved", () => {
  rename("a", "name");
  rename("ab", "name");
  rename("other");
  undo();
  expect(name()).toBe("ab");
  undo();
  expect([name(), isUnsaved(useDocument.getState())]).toEqual([undefined, false]);
  redo();
  expect([name(), isUnsaved(useDocument.getState())]).toEqual(["ab", true]);
});

test("an edit after an undo is a step of its own, and ends the redo trail", () => {
  rename("a");
  rename("b", "name");
  undo();
  rename("c", "name");
  redo();
  expect(name()).toBe("c");
  undo();
  expect(name()).toBe("a");
});

test("moving a step asks for no new preview, and a change of environment does", () => {
  const listener = vi.fn();
  onDraftChange(listener);
  edit((pipeline) => withPositions(pipeline, [["a", { x: 1, y: 2 }]]));
  expect(listener).not.toHaveBeenCalled();
  useDocument.setState({ environment: "Test" });
  expect(listener).toHaveBeenCalledOnce();
});
