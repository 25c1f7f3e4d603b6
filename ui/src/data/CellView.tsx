import type { ReactNode } from "react";
import type { Cell } from "../bridge/contract";
import { kindOf, literalOf } from "../preview/cells";
import { clipped } from "../widgets/words";

const SHOWN_LENGTH = 240;

/** Text that could be taken for another kind of value, or whose spaces would not show. */
const needsQuotes = (text: string): boolean => /^$|^\s|\s$|^(null|true|false)$|^[-+]?[\d.,]+$|[\n\t]/.test(text);

function displayOf(cell: Cell, length = SHOWN_LENGTH): string {
  if (typeof cell !== "string") return clipped(literalOf(cell), length);
  const text = clipped(cell, length);
  return needsQuotes(text) ? JSON.stringify(text) : text;
}

/** A value on one line, styled by its kind. */
export function CellView({ cell, length }: { cell: Cell; length?: number }): ReactNode {
  return (
    <span className="cell" data-kind={kindOf(cell)}>
      {displayOf(cell, length)}
    </span>
  );
}
