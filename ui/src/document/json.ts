import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";

/** A number held as its digits, because a double would round a long id. */
export class Digits {
  constructor(readonly text: string) {}
}

/** Objects are maps, because a plain object moves integer-like keys to the front. */
export type JsonObject = ReadonlyMap<string, Json>;
export type Json = null | boolean | string | Digits | readonly Json[] | JsonObject;
export type Path = readonly (string | number)[];

export const isObject = (value: Json | undefined): value is JsonObject => value instanceof Map;
export const isList = (value: Json | undefined): value is readonly Json[] => Array.isArray(value);
export const isNumeral = (text: string): boolean => /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/.test(text);

const NO_ENTRIES: JsonObject = new Map();
const NO_ITEMS: readonly Json[] = [];

export const asObject = (value: Json | undefined): JsonObject => (isObject(value) ? value : NO_ENTRIES);
export const asList = (value: Json | undefined): readonly Json[] => (isList(value) ? value : NO_ITEMS);
export const objectOf = (entries: Record<string, Json>): JsonObject => new Map(Object.entries(entries));

export function asText(value: Json | undefined): string {
  if (value === undefined || value === null) return "";
  return typeof value === "string" ? value : stringify(value);
}

export function parse(text: string): Json {
  const lineAt = (offset: number): number => text.slice(0, offset).split("\n").length;
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { disallowComments: true });
  if (errors[0]) throw new Error(`line ${lineAt(errors[0].offset)}: ${printParseErrorCode(errors[0].error)}`);

  const convert = (node: Node | undefined): Json => {
    if (node?.type === "number") return new Digits(text.slice(node.offset, node.offset + node.length));
    if (node?.type === "array") return (node.children ?? []).map(convert);
    if (node?.type !== "object") return (node?.value ?? null) as Json;
    const entries = new Map<string, Json>();
    for (const { children: [name, value] = [], offset } of node.children ?? []) {
      const key = String(name?.value);
      if (entries.has(key)) throw new Error(`line ${lineAt(offset)}: the key "${key}" appears twice`);
      entries.set(key, convert(value));
    }
    return entries;
  };
  return convert(tree);
}

export function stringify(value: Json): string {
  if (value instanceof Digits) return value.text;
  if (isList(value)) return `[${value.map(stringify).join(",")}]`;
  if (isObject(value)) return `{${[...value].map(([k, v]) => `${JSON.stringify(k)}:${stringify(v)}`).join(",")}}`;
  return JSON.stringify(value);
}

export function getIn(root: Json | undefined, path: Path): Json | undefined {
  return path.reduce((value, key) => (isList(value) ? value[Number(key)] : asObject(value).get(String(key))), root);
}

/** A copy of `root` with `value` at `path`. `undefined` removes what is there. */
export function setIn(root: Json | undefined, path: Path, value: Json | undefined): Json | undefined {
  const [key, ...rest] = path;
  if (key === undefined) return value;
  if (value === undefined && getIn(root, path) === undefined) return root;
  const child = setIn(getIn(root, [key]), rest, value);
  if (isList(root) || typeof key === "number") {
    return asList(root).toSpliced(Number(key), 1, ...(child === undefined ? [] : [child]));
  }
  return withEntry(asObject(root), key, child);
}

export function withEntry(object: JsonObject, key: string, value: Json | undefined): JsonObject {
  const copy = new Map(object);
  if (value === undefined) copy.delete(key);
  else copy.set(key, value);
  return copy;
}

/** Applies a JSON merge patch: objects merge, null removes, and anything else replaces. */
export function patched(object: JsonObject, patch: JsonObject): JsonObject {
  const result = new Map(object);
  for (const [key, value] of patch) {
    if (value === null) result.delete(key);
    else result.set(key, isObject(value) ? patched(asObject(object.get(key)), value) : value);
  }
  return result;
}

/** Renames a key where it stands. */
export function withKeyRenamed(object: JsonObject, from: string, to: string): JsonObject {
  return new Map([...object].map(([key, value]) => [key === from ? to : key, value]));
}

/** Sorts the keys named in `first` to the front and those in `last` to the back; the others keep their order. */
export function withKeyOrder(object: JsonObject, first: readonly string[], last: readonly string[] = []): JsonObject {
  const rank = (key: string): number =>
    first.includes(key) ? first.indexOf(key) - first.length : last.indexOf(key) + 1;
  return new Map([...object].toSorted(([a], [b]) => rank(a) - rank(b)));
}

/** `base`, or the first of `base_2`, `base_3`, … that is free. */
export function unusedName(base: string, isTaken: (name: string) => boolean): string {
  let name = base;
  for (let n = 2; isTaken(name); n++) name = `${base}_${n}`;
  return name;
}
