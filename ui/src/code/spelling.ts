import { editing } from "../bridge/editing";
import type { Language } from "./languages";

const known = new Map<string, string>();

/** How a formula writes each path. Only the parser knows which names can stand bare. */
export async function formulaSpellings(paths: string[]): Promise<ReadonlyMap<string, string>> {
  const unknown = paths.filter((path) => !known.has(path));
  const spelt = unknown.length > 0 ? await editing.spellFields(unknown) : [];
  unknown.forEach((path, place) => known.set(path, spelt[place] ?? path));
  return known;
}

/** What follows the record's name in a script, given the formula's spelling: `.qty` or `["First name"]`. */
export const memberSpelling = (inFormula: string): string =>
  inFormula.startsWith("record[") ? inFormula.slice("record".length) : `.${inFormula}`;

/** The name that the function around the end of `code` gives its first argument. */
function recordNameIn(code: string): string | undefined {
  return [...code.matchAll(/\b(?:function|fn)\s+\w+\s*\(\s*([\w$]+)/g)].at(-1)?.[1];
}

/** How a box of this language names a field, between the texts `before` and `after`. */
export async function spellingIn(language: Language, path: string, before: string, after: string): Promise<string> {
  if (language === "template") return `{{${path}}}`;
  if (language === "field") return path;
  const inFormula = (await formulaSpellings([path])).get(path) ?? path;
  const isScript = language === "js" || language === "rhai";
  const holder = recordNameIn(before) ?? recordNameIn(after) ?? "record";
  const spelt = isScript ? holder + memberSpelling(inFormula) : inFormula;
  return (/[\p{L}\d_"\])]$/u.test(before) ? " " : "") + spelt + (/^[\p{L}\d_"]/u.test(after) ? " " : "");
}
