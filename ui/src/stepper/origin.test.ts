import { expect, test } from "vitest";
import { originsOf } from "./origin";

const field = (path, change = "same", more = {}) => ({ path, value: path, change, ...more });
const setting = (sets, ...reads) => ({ setting: ["set", sets], sets, reads });

function chain(...steps) {
  return steps.map(([step, fields, more = {}], place) => ({
    step,
    arrivals: place > 0 ? [{ step: steps[place - 1][0], departure: 0 }] : [],
    reckonings: more.reckonings ?? [],
    departures: [{ arrival: place > 0 ? 0 : null, fields, refusal: more.refusal ?? null }],
  }));
}

const told = ({ how, step, path, from }) => [`${path} ${how} ${step}`, ...from.map(told)];
const traced = (visits, path) => originsOf(visits, visits.at(-1), visits.at(-1).departures[0], path).map(told);

test("a field leads back through formulas that build on each other, and a rename, to its columns", () => {
  const visits = chain(
    ["read", [field("Qty"), field("price")]],
    ["map", [field("qty", "renamed", { old_path: "Qty" }), field("price")]],
    [
      "sum",
      [field("qty"), field("price", "changed"), field("net", "added")],
      { reckonings: [setting("price", "price"), setting("net", "price", "qty")] },
    ],
    ["keep", [field("net")]],
  );
  expect(traced(visits, "net")).toEqual([
    ["net formula sum", ["price formula sum", ["price read read"]], ["qty renamed map", ["Qty read read"]]],
  ]);
});

test("a rejected record's fields lead back past the wrapping, and its reason to the step that gave it", () => {
  const visits = chain(
    ["read", [field("qty")]],
    ["rules", [field("qty")], { refusal: { reason: "no" } }],
    ["write", [field("reason"), field("original.qty")]],
  );
  expect(traced(visits, "original.qty")).toEqual([["qty read read"]]);
  expect(traced(visits, "reason")).toEqual([["reason made rules"]]);
});
