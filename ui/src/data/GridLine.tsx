import { memo, type ReactNode } from "react";
import type { Column, GridRow } from "../bridge/contract";
import { follow } from "../stepper/store";
import { Prose } from "../widgets/surfaces";
import { CellView } from "./CellView";
import { titleOf } from "./columns";

export const ROW_HEIGHT = 26;
export const ID_WIDTH = 64;

export interface Placed {
  column: Column;
  place: number;
  left: number;
  width: number;
}

interface GridLineProps {
  index: number;
  top: number;
  /** Undefined until it has come. */
  row: GridRow | undefined;
  /** Where each path is in the row's cells. */
  slots: ReadonlyMap<string, number>;
  inView: Placed[];
  /** The path of the column that failed records are shown for. */
  atFault: string | undefined;
  /** The place of the column with the cursor, if that is in this row. */
  cursor: number | undefined;
  cursorId: string;
}

export const GridLine = memo(function GridLine(props: GridLineProps): ReactNode {
  const { index, top, row, slots, inView, atFault, cursor, cursorId } = props;
  const cells = new Map(row?.cells);
  return (
    <div role="row" aria-rowindex={index + 2} aria-selected={cursor !== undefined} style={{ top, height: ROW_HEIGHT }}>
      <button
        className="grid-id"
        tabIndex={-1}
        style={{ width: ID_WIDTH }}
        title="Follow this record through the pipeline"
        onClick={() => row && follow(row)}
      >
        {row?.id}
      </button>
      {row &&
        inView.map(({ column, place, left, width }) => {
          const cell = cells.get(slots.get(column.path) ?? -1);
          const reason = column.path === atFault ? row.reason : null;
          return (
            <div
              role="gridcell"
              key={column.path}
              id={place === cursor ? cursorId : undefined}
              aria-colindex={place + 2}
              aria-selected={place === cursor}
              data-column={titleOf(column)}
              style={{ left, width }}
            >
              {reason === null ? (
                cell !== undefined && <CellView cell={cell} />
              ) : (
                <span className="cell" data-kind="error" title={reason}>
                  {cell === undefined ? <Prose text={reason} /> : <CellView cell={cell} />}
                </span>
              )}
            </div>
          );
        })}
    </div>
  );
});
