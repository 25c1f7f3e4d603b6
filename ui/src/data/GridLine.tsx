import { memo, type ReactNode } from "react";
import type { Cell, Column, GridRow } from "../bridge/contract";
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

interface GridCellProps extends Omit<Placed, "left"> {
  /** Undefined if the record lacks the field. */
  cell: Cell | undefined;
  /** Why the record failed, if over this field. */
  reason: string | null;
  /** Only the cell with the cursor has one. */
  cursorId: string | undefined;
}

const GridCell = memo(function GridCell({ column, place, width, cell, reason, cursorId }: GridCellProps): ReactNode {
  const value = cell !== undefined && <CellView cell={cell} />;
  return (
    <div
      role="gridcell"
      id={cursorId}
      aria-colindex={place + 2}
      aria-selected={cursorId !== undefined}
      data-column={titleOf(column)}
      style={{ width }}
    >
      {reason === null ? (
        value
      ) : (
        <span className="cell" data-kind="error" title={reason}>
          {value || <Prose text={reason} />}
        </span>
      )}
    </div>
  );
});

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
      <div style={{ width: (inView[0]?.left ?? ID_WIDTH) - ID_WIDTH }} />
      {row &&
        inView.map(({ column, place, width }) => (
          <GridCell
            key={column.path}
            column={column}
            place={place}
            width={width}
            cell={cells.get(slots.get(column.path) ?? -1)}
            reason={column.path === atFault ? row.reason : null}
            cursorId={place === cursor ? cursorId : undefined}
          />
        ))}
    </div>
  );
});
