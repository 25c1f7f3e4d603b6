import type { DtlFunction, DtlParameter } from "../bridge/contract";
import {
  asList,
  asObject,
  isList,
  isObject,
  type Json,
  type JsonObject,
  objectOf,
  parse,
  stringify,
} from "../document/json";

/** A list that starts with a name is a call; any other list of statements is a block. */
export const isCall = (value: Json | undefined): value is readonly Json[] =>
  isList(value) && typeof value[0] === "string";

export interface Layout {
  /** The parameter of each argument; none for one too many. */
  bound: (DtlParameter | undefined)[];
  /** What can still be added, and before which argument. */
  openings: { parameters: DtlParameter[]; at: number }[];
}

/** Which parameter each of so many arguments is for, in the way that the interpreter decides it. */
export function layoutOf(parameters: readonly DtlParameter[], count: number): Layout {
  const group = parameters.filter(({ presence }) => presence === "repeated");
  const extra = Math.max(0, count - parameters.filter(({ presence }) => presence === "required").length);
  const rounds = group.length > 0 ? Math.floor(extra / group.length) : 0;
  let spare = extra - rounds * group.length;
  const { bound, openings }: Layout = { bound: [], openings: [] };
  for (const parameter of parameters) {
    if (parameter === group[0]) {
      for (let round = 0; round < rounds; round++) bound.push(...group);
      openings.push({ parameters: group, at: bound.length });
    } else if (parameter.presence === "required" || (parameter.presence === "optional" && spare-- > 0)) {
      bound.push(parameter);
    } else if (parameter.presence === "optional" && spare === -1) {
      openings.push({ parameters: [parameter], at: bound.length });
    }
  }
  return { bound: Array.from({ length: Math.max(count, bound.length) }, (_, index) => bound[index]), openings };
}

export function blankFor({ takes }: DtlParameter): Json {
  if (takes === "statements") return [];
  if (takes === "hop") return objectOf({ datasets: [""], where: [["eq", null, null]] });
  if (takes === "each") return "_.";
  return takes === "value" ? null : "";
}

/** A new call. `data` becomes its last value, which is where DTL takes what a function works on. */
export function callOf({ name, parameters }: DtlFunction, data?: Json): Json[] {
  const required = parameters.filter(({ presence }) => presence === "required");
  const needed = parameters.filter(({ presence }) => presence !== "optional");
  // One parameter that repeats after a required one only means "and more of these".
  const given = required.length > 0 && needed.length === required.length + 1 ? required : needed;
  const place = given.findLastIndex(({ takes }) => takes === "value");
  return [
    name,
    ...given.map((parameter, index) => (index === place && data !== undefined ? data : blankFor(parameter))),
  ];
}

/** The call with another function. It keeps its arguments if they fit, and else its last. */
export function switched(call: readonly Json[], from: DtlFunction | undefined, to: DtlFunction): Json[] {
  const given = call.slice(1);
  const [before, after] = [from ?? to, to].map(({ parameters }) =>
    layoutOf(parameters, given.length).bound.map((parameter) => parameter?.takes.replace(/name|each/, "value")),
  );
  const fits = after?.length === given.length && after.every((takes, index) => takes && takes === before?.[index]);
  return fits ? [to.name, ...given] : callOf(to, before?.at(-1) === "value" ? given.at(-1) : undefined);
}

/** Renames a rule, also where it is applied. */
export function withRuleRenamed(rules: JsonObject, from: string, to: string): JsonObject {
  const follow = (value: Json): Json => {
    if (isObject(value)) return new Map([...value].map(([key, part]) => [key, follow(part)]));
    if (!isList(value) || value[0] === "literal" || value[0] === "comment") return value;
    const applies = (value[0] === "apply" || value[0] === "apply-hops") && value[1] === from;
    return value.map((part, index) => (applies && index === 1 ? to : follow(part)));
  };
  return new Map([...rules].map(([name, rule]) => [name === from ? to : name, follow(rule)]));
}

const inLine = (value: Json): string => (isList(value) ? `[${value.map(inLine).join(", ")}]` : stringify(value));

/** JSON with a line for each statement. */
export function rulesAsText(rules: JsonObject): string {
  const body = (rule: Json): string =>
    isCall(rule) || asList(rule).length === 0
      ? inLine(rule)
      : `[\n    ${asList(rule).map(inLine).join(",\n    ")}\n  ]`;
  return `{\n${[...rules].map(([name, rule]) => `  ${stringify(name)}: ${body(rule)}`).join(",\n")}\n}`;
}

/** Reads named rules, a whole Sesam transform, or the statements of the rule `usual`. Throws what is wrong. */
export function rulesFromText(text: string, usual: string): JsonObject {
  const value = parse(text.trim() === "" ? "{}" : text);
  if (isList(value)) return objectOf({ [usual]: value });
  if (!isObject(value)) throw new Error("it must be an object of rules, or a list of statements");
  return value.get("type") === "dtl" ? asObject(value.get("rules")) : value;
}
