import type { Cell } from "../bridge/contract";
import { Digits, isList, isObject, type Json, parse } from "../document/json";
import { cellAt, type Fields, fieldsIn, flatten, literalOf } from "../preview/cells";

/** One field as it was read, as the API has it, and as we wanted it. `undefined` where it is missing. */
export interface ComparedField {
  path: string;
  read: Cell | undefined;
  now: Cell | undefined;
  wanted: Cell | undefined;
  theyChanged: boolean;
  weChanged: boolean;
}

function cellOf(value: Json): Cell {
  if (value instanceof Digits) return { number: value.text };
  if (isList(value)) return { list: value.map(cellOf) };
  return isObject(value) ? { record: [...value].map(([key, inner]) => [key, cellOf(inner)]) } : value;
}

/** The fields of a record that the run state keeps as JSON. */
export function fieldsOfJson(text: string): Fields {
  try {
    return fieldsIn(cellOf(parse(text))) ?? [];
  } catch {
    return [];
  }
}

const inner = (fields: Fields | undefined, key: string): Fields | undefined => fields && fieldsIn(cellAt(fields, key));

export const isConflict = (row: Fields): boolean => cellAt(row, "$last_operation") === "discard-modified-in-system";

const spelled = (cell: Cell | undefined): string =>
  literalOf(cell ?? null).replace(/^(-?\d+)(?:\.0+|(\.\d*?)0+)$/, "$1$2");

/** What share compared for one of its rows, the fields that anyone changed first. */
export function comparedIn(row: Fields): ComparedField[] | undefined {
  const comparison = inner(inner(row, `$trace_${String(cellAt(row, "$last_operation"))}`), "$comparison");
  if (!comparison) return undefined;
  const side = (key: string): Map<string, Cell> => new Map(flatten(inner(comparison, key) ?? []));
  const [reads, nows, wanteds] = [side("$based_on_source"), side("$based_on_lookup"), side("$based_on_update")];
  const fields = [...new Set([...reads.keys(), ...nows.keys(), ...wanteds.keys()])].map((path) => {
    const [read, now, wanted] = [reads.get(path), nows.get(path), wanteds.get(path)];
    const differs = (cell: Cell | undefined): boolean => spelled(cell) !== spelled(read);
    return { path, read, now, wanted, theyChanged: differs(now), weChanged: differs(wanted) };
  });
  const weight = ({ theyChanged, weChanged }: ComparedField): number => Number(theyChanged) * 2 + Number(weChanged);
  return fields.toSorted((one, other) => weight(other) - weight(one));
}
