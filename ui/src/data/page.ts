import type { Question, Selection } from "../bridge/contract";
import { MAIN } from "../document/pipeline";
import { useReply } from "../preview/replies";
import { usePreview } from "../preview/store";

const ROW_BLOCK = 16;
const COLUMN_BLOCK = 6;

/** The first and the last place in view. */
type InView = [first?: number, last?: number];

function blocksAround([first = 0, last = 0]: InView, block: number): [number, number] {
  return [Math.max(0, Math.floor(first / block) - 1) * block, Math.max(3, Math.floor(last / block) + 2) * block];
}

/** Asks for whole blocks around what is in view, so that scrolling finds its cells there and seldom asks for more. */
export const cellsAround = (
  selection: Selection,
  rows: InView,
  columns: InView,
): Extract<Question, { kind: "cells" }> => ({
  kind: "cells",
  selection,
  rows: blocksAround(rows, ROW_BLOCK),
  columns: blocksAround(columns, COLUMN_BLOCK),
});

/** While a step has no output, asks what its grid will ask, so that the first preview with one brings its cells. */
export function useCellsAhead(step: string | undefined): void {
  const isWaiting = usePreview(({ preview }) => step !== undefined && !preview?.steps[step]);
  const ports = [{ step: step ?? "", port: MAIN }];
  useReply(isWaiting ? { kind: "columns", ports } : null);
  useReply(isWaiting ? cellsAround({ ports }, [], []) : null);
}
