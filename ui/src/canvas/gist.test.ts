import { expect, test } from "vitest";
import { asObject, parse } from "../document/json";
import { gistOf } from "./gist";

test.each([
  ['{"upsert": {"method": "POST", "url": "/orders"}, "key": ["id"]}', "POST /orders"],
  ['{"path": "out/2026/rejects.csv"}', "rejects.csv"],
  ['{"where": "a / b > 1"}', "a / b > 1"],
  ['{"set": {"net": "1", "gross": "2"}}', "net, gross"],
  ['{"rules": [{}, {}]}', "2 rules"],
  ['{"map": {}, "path": ""}', ""],
])("the card of %s says %j", (step, gist) => {
  expect(gistOf(asObject(parse(step)))).toBe(gist);
});
