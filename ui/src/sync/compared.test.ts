import { expect, test } from "vitest";
import { comparedIn, fieldsOfJson } from "./compared";

test("changed fields come first, and a number's spelling is no change", () => {
  const comparison = `{
    "$based_on_source": {"price": 1.50, "id": 9007199254740993, "to": {"town": "Oslo"}, "stage": "new"},
    "$based_on_lookup": {"price": 1.5, "id": 9007199254740993, "to": {"town": "Bodø"}, "stage": "new"},
    "$based_on_update": {"price": 1.50, "id": 9007199254740993, "to": {"town": "Oslo"}, "stage": "won"}}`;
  const fields = comparedIn(fieldsOfJson(`{"$last_operation": "x", "$trace_x": {"$comparison": ${comparison}}}`));
  expect(fields?.map(({ path, theyChanged, weChanged }) => [path, theyChanged, weChanged])).toEqual([
    ["to.town", true, false],
    ["stage", false, true],
    ["price", false, false],
    ["id", false, false],
  ]);
  expect(fields?.at(-1)?.now).toEqual({ number: "9007199254740993" });
});
