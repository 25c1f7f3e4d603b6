import type { Cell, PreviewRow } from "../bridge/contract";
import { type CellKind, flatten, kindOf } from "../preview/cells";
import { displayOf } from "./CellView";

const ROWS_TO_MEASURE = 60;
const CHARACTER_WIDTH = 7.1;
const WIDE_CHARACTER_WIDTH = 8.4;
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

/** An estimate, in which capitals and digits count as wider than the rest. */
function widthOf(cell: Cell): number {
  const text = displayOf(cell);
  const narrow = text.replace(/[A-Z\d:-]/g, "").length;
  return narrow * CHARACTER_WIDTH + (text.length - narrow) * WIDE_CHARACTER_WIDTH;
}

/** Records as a table that has a column for every path in any of them. */
export function tableOf(records: PreviewRow[]): Table {
  const rows = records.map((row) => ({ row, cells: new Map(flatten(row.fields)) }));
  const seen = new Map<string, { kinds: Set<CellKind>; textWidth: number; filled: number }>();
  rows.forEach(({ cells }, index) => {
    for (const [path, cell] of cells) {
      const column = seen.get(path) ?? { kinds: new Set(), textWidth: path.length * CHARACTER_WIDTH, filled: 0 };
      seen.set(path, column);
      if (cell !== null) column.kinds.add(kindOf(cell));
      if (cell !== null && cell !== "") column.filled++;
      if (index < ROWS_TO_MEASURE) column.textWidth = Math.max(column.textWidth, widthOf(cell));
    }
  });
  const columns = [...seen].map(([path, { kinds, textWidth, filled }]): Column => {
    const [first = "null"] = kinds;
    const width = Math.round(Math.min(WIDTHS.most, Math.max(WIDTHS.least, textWidth + PADDING)));
    return { path, kind: kinds.size > 1 ? "mixed" : first, width, filled: filled / rows.length };
  });
  return { columns, rows };
}
