/** A cell, by its places among the rows and columns that are shown. */
export interface Spot {
  row: number;
  column: number;
}

const within = (place: number, last: number): number => Math.max(0, Math.min(place, last));

export const clamped = ({ row, column }: Spot, last: Spot): Spot => ({
  row: within(row, last.row),
  column: within(column, last.column),
});

/** Where the keys of a spreadsheet take the cursor, if these are some. */
export function moved(keys: string, { row, column }: Spot, last: Spot, pageRows: number): Spot | undefined {
  const targets: Record<string, [number, number]> = {
    ArrowUp: [row - 1, column],
    ArrowDown: [row + 1, column],
    ArrowLeft: [row, column - 1],
    ArrowRight: [row, column + 1],
    PageUp: [row - pageRows, column],
    PageDown: [row + pageRows, column],
    Home: [row, 0],
    End: [row, last.column],
    "Mod+ArrowUp": [0, column],
    "Mod+ArrowDown": [last.row, column],
    "Mod+Home": [0, 0],
    "Mod+End": [last.row, last.column],
  };
  const target = targets[keys];
  return target && clamped({ row: target[0], column: target[1] }, last);
}

/** The cell that an element is in, read from the indices that the grid gives screen readers. */
export function spotOf(target: EventTarget): Spot | undefined {
  const cell = target instanceof Element ? target.closest('[role="gridcell"]') : null;
  const placeIn = (element: Element | null, name: string): number => Number(element?.getAttribute(name)) - 2;
  return cell
    ? { row: placeIn(cell.parentElement, "aria-rowindex"), column: placeIn(cell, "aria-colindex") }
    : undefined;
}
