import { useVirtualizer, type Virtualizer } from "@tanstack/react-virtual";
import { type RefObject, useCallback, useMemo } from "react";
import type { Column } from "../bridge/contract";
import { usualWidth } from "./columns";
import { ID_WIDTH, type Placed, ROW_HEIGHT } from "./GridLine";
import { useData } from "./store";

export const HEADER_HEIGHT = 48;

type Axis = Virtualizer<HTMLDivElement, Element>;
export type Span = [from: number, to: number];

/** Whole blocks around what is in view, so that scrolling finds its cells there and seldom asks for more. */
export function blocksAround(first: number, last: number, block: number): Span {
  return [Math.max(0, Math.floor(first / block) - 1) * block, Math.max(3, Math.floor(last / block) + 2) * block];
}

/** Which rows and columns are in view, and where. */
export function useGridWindow(
  scroller: RefObject<HTMLDivElement | null>,
  rows: number,
  columns: Column[],
): { down: Axis; across: Axis; inView: Placed[] } {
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
