import { Digits, isNumeral, type Json, parse, stringify } from "../document/json";

export const LITERAL_HELP = '7 is a number. 007 and "7" are text. An empty box is null.';

/** Reads a typed cell the way a spreadsheet user means it: 7 is a number, 007 and "7" are text, nothing is null. */
export function readLiteral(text: string): Json {
  if (text === "") return null;
  if (text === "true" || text === "false") return text === "true";
  if (isNumeral(text)) return new Digits(text);
  try {
    return /^["[{]/.test(text) ? parse(text) : text;
  } catch {
    return text;
  }
}

/** The text that `readLiteral` reads back as `value`. */
export function writeLiteral(value: Json | undefined): string {
  if (value === undefined || value === null) return "";
  return typeof value === "string" && readLiteral(value) === value && !value.includes("\n") ? value : stringify(value);
}
