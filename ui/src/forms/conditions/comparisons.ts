import type { Comparand, Comparison, Relation } from "../../bridge/editing";
import { isNumeral } from "../../document/json";
import type { KnownField } from "../../preview/fields";

export const RELATIONS: Record<Relation, string> = {
  is: "is",
  is_not: "is not",
  greater: "is more than",
  at_least: "is at least",
  less: "is less than",
  at_most: "is at most",
  one_of: "is one of",
  none_of: "is none of",
  contains: "contains",
  lacks: "lacks",
  starts_with: "starts with",
  ends_with: "ends with",
  matches: "fits pattern",
  empty: "is empty",
  not_empty: "is not empty",
  null: "is null",
  not_null: "is not null",
};

export const KINDS: Record<Comparand["kind"], string> = {
  text: "Text",
  number: "Number",
  boolean: "Yes or no",
  field: "Field",
  param: "Parameter",
};

const WITHOUT_VALUE: Relation[] = ["empty", "not_empty", "null", "not_null"];
const ORDERS: Relation[] = ["greater", "at_least", "less", "at_most"];
const ON_TEXT: Relation[] = ["contains", "lacks", "starts_with", "ends_with", "matches"];

export const takesList = (relation: Relation): boolean => relation === "one_of" || relation === "none_of";

export function blankValue(kind: Comparand["kind"], text = ""): Comparand {
  if (kind === "boolean") return { kind, text: text === "false" ? text : "true" };
  return { kind, text: kind === "number" && !isNumeral(text) ? "0" : text };
}

/** Digits in a text column are ordered as numbers, or 10 would be less than 5. */
function usualKind(relation: Relation, field: KnownField | undefined): Comparand["kind"] {
  if (ON_TEXT.includes(relation)) return "text";
  if (field?.kind === "number" || field?.kind === "boolean") return field.kind;
  const holdsDigits = typeof field?.sample !== "string" || /^\s*[-+]?[\d.,\s]+$/.test(field.sample);
  return ORDERS.includes(relation) && holdsDigits && !field?.kind.startsWith("date") ? "number" : "text";
}

export function withValues(comparison: Comparison, values: Comparand[], field: KnownField | undefined): Comparison {
  const isText = field?.kind === "text" || comparison.as_number;
  const mayBeNumber = values.some(
    ({ kind }) => kind === "number" || (comparison.as_number && (kind === "field" || kind === "param")),
  );
  return { ...comparison, values, as_number: isText && mayBeNumber };
}

/** Keeps what was typed, as far as the new field and relation can use it. */
export function refitted(comparison: Comparison, field: KnownField | undefined): Comparison {
  const { relation, values } = comparison;
  const kind = usualKind(relation, field);
  const fitted = values.map((value) =>
    value.kind === "field" || value.kind === "param" || !field ? value : blankValue(kind, value.text),
  );
  const kept = fitted.length === 0 ? [blankValue(kind)] : takesList(relation) ? fitted : fitted.slice(0, 1);
  return withValues({ ...comparison, as_number: false }, WITHOUT_VALUE.includes(relation) ? [] : kept, field);
}
