import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useCallback, useMemo, useRef } from "react";
import type { PreviewRow } from "../bridge/contract";
import { follow } from "../stepper/store";
import { CellView } from "./CellView";
import { type Column, tableOf } from "./table";

const ROW_HEIGHT = 26;
const HEADER_HEIGHT = 42;
const ID_WIDTH = 56;

function Heading({ column, left }: { column: Column; left: number }): ReactNode {
  const percent = Math.floor(column.filled * 100);
  return (
    <div
      role="columnheader"
      data-kind={column.kind}
      style={{ left, width: column.width }}
      title={`${column.path}: ${percent}% of these records have a value`}
    >
      <strong className="clip">{column.path}</strong>
      <span className="muted">{column.kind}</span>
      <span className="quality">
        <span style={{ width: `${percent}%` }} />
      </span>
    </div>
  );
}

/** Draws only the rows and columns that are in view. */
export function Grid({ records }: { records: PreviewRow[] }): ReactNode {
  const { columns, rows } = useMemo(() => tableOf(records), [records]);
  const scroller = useRef<HTMLDivElement>(null);
  const down = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: HEADER_HEIGHT,
    overscan: 8,
  });
  const across = useVirtualizer({
    horizontal: true,
    count: columns.length,
    getScrollElement: () => scroller.current,
    estimateSize: (index) => columns[index]?.width ?? 0,
    // A new key function makes the virtualizer ask for the widths again.
    getItemKey: useCallback((index: number) => columns[index]?.path ?? index, [columns]),
    paddingStart: ID_WIDTH,
    overscan: 2,
  });
  const inView = across.getVirtualItems().flatMap(({ index, start }) => {
    const column = columns[index];
    return column ? { column, left: start } : [];
  });

  return (
    <div ref={scroller} className="grid" role="table" aria-label="Records" aria-rowcount={rows.length + 1} tabIndex={0}>
      <div className="grid-body" style={{ height: down.getTotalSize(), width: across.getTotalSize() }}>
        <div role="row" className="grid-head" style={{ height: HEADER_HEIGHT }}>
          <div className="grid-id" style={{ width: ID_WIDTH }}>
            #
          </div>
          {inView.map((placed) => (
            <Heading key={placed.column.path} {...placed} />
          ))}
        </div>
        {down.getVirtualItems().map(({ index, start }) => {
          const { row, cells } = rows[index] ?? {};
          if (!row || !cells) return null;
          return (
            <div role="row" key={index} style={{ top: start, height: ROW_HEIGHT }} onDoubleClick={() => follow(row)}>
              <button
                className="grid-id"
                style={{ width: ID_WIDTH }}
                title="Follow this record through the pipeline"
                onClick={() => follow(row)}
              >
                {row.id}
              </button>
              {inView.map(({ column, left }) => {
                const cell = cells.get(column.path);
                return (
                  <div role="cell" key={column.path} data-column={column.path} style={{ left, width: column.width }}>
                    {cell !== undefined && <CellView cell={cell} />}
                  </div>
                );
              })}
            </div>
          );
        })}
      </div>
    </div>
  );
}
