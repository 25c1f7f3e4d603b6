import type { Cell } from "../bridge/contract";

export type Fields = [string, Cell][];
export type CellKind = "null" | "boolean" | "text" | "number" | "date" | "datetime" | "list" | "record";

export function kindOf(cell: Cell): CellKind {
  if (cell === null) return "null";
  if (typeof cell === "object") return Object.keys(cell)[0] as CellKind;
  return typeof cell === "string" ? "text" : "boolean";
}

/** A cell on one line, with text in quotes so that "7" and 7 differ. */
export function literalOf(cell: Cell): string {
  if (cell === null || typeof cell !== "object") return JSON.stringify(cell);
  if ("number" in cell) return cell.number;
  if ("date" in cell) return cell.date;
  if ("datetime" in cell) return cell.datetime;
  if ("list" in cell) return `[${cell.list.map(literalOf).join(", ")}]`;
  return `{${cell.record.map(([key, value]) => `${key}: ${literalOf(value)}`).join(", ")}}`;
}

export function fieldsIn(cell: Cell | undefined): Fields | undefined {
  return cell && typeof cell === "object" && "record" in cell ? cell.record : undefined;
}

/** The fields with nested records opened up, each under the path that reaches it. */
export function flatten(fields: Fields, parent = ""): Fields {
  return fields.flatMap(([key, cell]): Fields => {
    const needsBrackets = parent !== "" && /[.[\]]/.test(key);
    const path = needsBrackets ? `${parent}[${JSON.stringify(key)}]` : parent === "" ? key : `${parent}.${key}`;
    const nested = fieldsIn(cell);
    return nested?.length ? flatten(nested, path) : [[path, cell]];
  });
}

export const cellAt = (fields: Fields, key: string): Cell | undefined => fields.find(([name]) => name === key)?.[1];
