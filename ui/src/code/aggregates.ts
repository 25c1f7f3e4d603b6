import type { FunctionInfo } from "../bridge/contract";
import { catalogue } from "../catalogue/store";
import { findStep, typeOf } from "../document/pipeline";
import { useDocument } from "../document/store";

const AGGREGATES = [
  ["count()", "How many records the group has.", "count()"],
  ["count_if(condition)", "How many records meet the condition.", "count_if(qty > 0)"],
  ["count_distinct(value)", "How many different values the group has.", "count_distinct(town)"],
  ["sum(value)", "The total over the group.", "sum(price * qty)"],
  ["mean(value)", "The average over the group.", "round(mean(price), 2)"],
  ["median(value)", "The middle value of the group.", "median(price)"],
  ["min(value)", "The least value in the group.", "min(ordered)"],
  ["max(value)", "The greatest value in the group.", "max(ordered)"],
  ["first(value)", "The group’s first value.", "first(name)"],
  ["last(value)", "The group’s last value.", "last(status)"],
  ["list(value)", "The group’s values, as a list.", "list(sku)"],
] as const;

/** The functions that a step's formulas can call. Those over a group come first, and have no result without one. */
export function functionsAt(id: string | null): FunctionInfo[] {
  const { functions } = catalogue();
  const step = findStep(useDocument.getState().pipeline, id ?? "");
  const [model] = functions;
  if (!step || !model || typeOf(step) !== "aggregate") return functions;
  const own = AGGREGATES.map(([signature, summary, example]) => ({
    ...model,
    name: signature.split("(")[0] ?? "",
    signature,
    summary,
    example,
    result: "",
  }));
  return [...own, ...functions.filter(({ name }) => own.every((it) => it.name !== name))];
}
