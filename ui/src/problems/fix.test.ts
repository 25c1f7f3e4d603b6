import { expect, test } from "vitest";
import { readPipeline, writePipeline } from "../document/pipeline";
import { withSuggestion } from "./fix";

const fixed = (step, problem) => {
  const pipeline = readPipeline(JSON.stringify({ steps: [{ id: "s", ...step }] }));
  return JSON.parse(writePipeline(withSuggestion(pipeline, { step: "s", range: null, ...problem }))).steps[0];
};

test("a range counts code points", () => {
  const problem = { setting: ["where"], range: [7, 10], suggestion: "qty" };
  expect(fixed({ where: '"🔧" == qyt' }, problem).where).toBe('"🔧" == qty');
});

test("a misspelt key is renamed where it stands", () => {
  const problem = { setting: ["map", "Mial"], in_key: true, suggestion: "Mail" };
  expect(Object.entries(fixed({ map: { Mial: "email", Id: "id" } }, problem).map)).toEqual([
    ["Mail", "email"],
    ["Id", "id"],
  ]);
});
