import { expect, test } from "vitest";
import { diffFields } from "./diff";

const changes = (before, after) =>
  diffFields(Object.entries(before), Object.entries(after)).map(({ change, path, oldPath }) =>
    [change, oldPath, path].filter(Boolean).join(" "),
  );

test("each kind of change is told apart, in nested fields too", () => {
  const before = { id: "a", qty: "7", bin: "007", note: null };
  const after = { id: "a", qty: { number: "7" }, place: { record: [["bin", "007"]] }, total: true };
  expect(changes(before, after)).toEqual([
    "same id",
    "changed qty",
    "renamed bin place.bin",
    "added total",
    "removed note",
  ]);
});

test("a rename is not guessed among equal values", () => {
  expect(changes({ a: "0", b: "0" }, { c: "0" })).toEqual(["added c", "removed a", "removed b"]);
});
