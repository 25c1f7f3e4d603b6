import { CompletionContext } from "@codemirror/autocomplete";
import { EditorState } from "@codemirror/state";
import { expect, test } from "vitest";
import { complete } from "./completion";

const known = {
  fields: [
    { path: "qty", kind: "number" },
    { path: "Cost Total $", kind: "number" },
  ],
  spellings: new Map([["Cost Total $", 'record["Cost Total $"]']]),
  functions: [{ name: "round", signature: "round(number)", summary: "", example: "", result: "" }],
  params: ["limit"],
};

const at = (doc, language) =>
  complete(new CompletionContext(EditorState.create({ doc }), doc.length, false), language, known);
const option = (result, label) => result.options.find((it) => it.label === label);

test("a formula reaches an awkward name through record", () => {
  const result = at("1 + Co", "formula");
  expect(result.from).toBe(4);
  expect(option(result, "Cost Total $").apply).toBe('record["Cost Total $"]');
  expect(result.options.map(({ label }) => label)).toEqual(expect.arrayContaining(["qty", "round", "params.limit"]));
});

test("nothing is offered inside text", () => {
  expect(at('name == "q', "formula")).toBeNull();
  expect(at("/parts/q", "template")).toBeNull();
});

test("a template's marker is closed, and a script gets fields after a dot", () => {
  expect(option(at("/parts/{{q", "template"), "qty").apply).toBe("qty}}");
  expect(at("return part.q", "js").from).toBe(12);
});
