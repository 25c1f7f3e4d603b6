import { expect, test } from "vitest";
import { stringify } from "../document/json";
import { readLiteral, writeLiteral } from "./literal";

test.each([
  ["7", "7"],
  ["9007199254740993.10", "9007199254740993.10"],
  ["007", '"007"'],
  ['"7"', '"7"'],
  ['""', '""'],
  ["", "null"],
  ["true", "true"],
  ["[1,2]", "[1,2]"],
  ["[draft", '"[draft"'],
])("typing %j means %s, and is shown as typed", (typed, json) => {
  expect(stringify(readLiteral(typed))).toBe(json);
  expect(writeLiteral(readLiteral(typed))).toBe(typed);
});
