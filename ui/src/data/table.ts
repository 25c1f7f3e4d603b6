import type { Cell, PreviewRow } from "../bridge/contract";
import { type CellKind, flatten, kindOf } from "../preview/cells";
import { displayOf } from "./CellView";

const ROWS_TO_MEASURE = 60;
const CHARACTER_WIDTH = 7.1;
const PADDING = 24;
const WIDTHS = { least: 84, most: 320 };

export interface Column {
  path: string;
  kind: CellKind | "mixed";
  width: number;
  /** The share of rows that have a value here. */
  filled: number;
}

export interface Table {
  columns: Column[];
  rows: { row: PreviewRow; cells: Map<string, Cell> }[];
}

/** Records as a table that has a column for every path in any of them. */
export function tableOf(records: PreviewRow[]): Table {
  const rows = records.map((row) => ({ row, cells: new Map(flatten(row.fields)) }));
  const seen = new Map<string, { kinds: Set<CellKind>; length: number; filled: number }>();
  rows.forEach(({ cells }, index) => {
    for (const [path, cell] of cells) {
      const column = seen.get(path) ?? { kinds: new Set(), length: path.length, filled: 0 };
      seen.set(path, column);
      if (cell !== null) column.kinds.add(kindOf(cell));
      if (cell !== null && cell !== "") column.filled++;
      if (index < ROWS_TO_MEASURE) column.length = Math.max(column.length, displayOf(cell).length);
    }
  });
  const columns = [...seen].map(([path, { kinds, length, filled }]): Column => {
    const [first = "null"] = kinds;
    const width = Math.round(Math.min(WIDTHS.most, Math.max(WIDTHS.least, length * CHARACTER_WIDTH + PADDING)));
    return { path, kind: kinds.size > 1 ? "mixed" : first, width, filled: filled / rows.length };
  });
  return { columns, rows };
}
