import { useVirtualizer, type Virtualizer } from "@tanstack/react-virtual";
import { type RefObject, useCallback, useLayoutEffect, useMemo } from "react";
import type { Column } from "../bridge/contract";
import { useDocument } from "../document/store";
import { knownFields } from "../preview/fields";
import { usePreview } from "../preview/store";
import { usualWidth } from "./columns";
import { ID_WIDTH, type Placed, ROW_HEIGHT } from "./GridLine";
import { type Scope, useData } from "./store";

export const HEADER_HEIGHT = 48;

type Axis = Virtualizer<HTMLDivElement, Element>;

/** How the last grid of each port was left. A formula that is being typed takes its grid away and back many times. */
const places = new Map<string, { left: number; top: number; paths: Set<string> }>();

/** How many of a step's new columns are brought into view. */
const NEW_IN_VIEW = 3;

/** The place of the last of the first few columns that a step adds to its input. */
function endOfNewColumns(step: string | undefined, columns: Column[]): number | undefined {
  const input = new Set(knownFields(usePreview.getState().preview, step ?? null, "input").map(({ path }) => path));
  const isOld = columns.map(({ path }) => input.has(path));
  // What is new shows at once if the first column is, or all of them.
  const first = isOld[0] ? isOld.indexOf(false) : -1;
  return first < 0 ? undefined : first + isOld.slice(first, first + NEW_IN_VIEW).lastIndexOf(false);
}

/** Opens on what `step` has added, or else where the grid was, and brings a column into view when an edit adds it. */
function useKeptPlace(name: string, step: string | undefined, across: Axis, columns: Column[]): void {
  useLayoutEffect(() => {
    const grid = across.scrollElement;
    if (!grid || columns.length === 0) return;
    const kept = places.get(name);
    const added = kept ? columns.flatMap(({ path }, place) => (kept.paths.has(path) ? [] : place)) : [];
    if (kept) grid.scrollTo({ left: kept.left, top: kept.top });
    const wanted = kept ? (added.length === 1 ? added[0] : undefined) : endOfNewColumns(step, columns);
    if (wanted !== undefined) across.scrollToIndex(wanted);
    const paths = new Set(columns.map(({ path }) => path));
    const remember = (): void => void places.set(name, { left: grid.scrollLeft, top: grid.scrollTop, paths });
    remember();
    grid.addEventListener("scroll", remember);
    return () => grid.removeEventListener("scroll", remember);
  }, [name, step, across, columns]);
}

/** Which rows and columns are in view, and where. */
export function useGridWindow(
  scroller: RefObject<HTMLDivElement | null>,
  scope: Scope,
  rows: number,
  columns: Column[],
): { down: Axis; across: Axis; inView: Placed[] } {
  const { ports } = scope.selection;
  const name = JSON.stringify([useDocument((state) => state.opened), ports]);
  const given = useData((state) => state.widths);
  const widths = useMemo(() => columns.map((column) => given.get(column.path) ?? usualWidth(column)), [columns, given]);
  const down = useVirtualizer({
    count: rows,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: HEADER_HEIGHT,
    scrollPaddingStart: HEADER_HEIGHT,
    overscan: 4,
  });
  const across = useVirtualizer({
    horizontal: true,
    count: columns.length,
    getScrollElement: () => scroller.current,
    estimateSize: (index) => widths[index] ?? 0,
    // A new key function makes the virtualizer ask for the widths again.
    getItemKey: useCallback((index: number) => `${index} ${widths[index]}`, [widths]),
    paddingStart: ID_WIDTH,
    scrollPaddingStart: ID_WIDTH,
    overscan: 1,
  });
  useKeptPlace(name, scope.into === null ? ports[0]?.step : undefined, across, columns);
  const items = across.getVirtualItems();
  const inView = useMemo(
    () =>
      items.flatMap(({ index, start, size }): Placed[] => {
        const column = columns[index];
        return column ? [{ column, place: index, left: start, width: size }] : [];
      }),
    [items, columns],
  );
  return { down, across, inView };
}
