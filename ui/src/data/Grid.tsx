import {
  type KeyboardEvent,
  type MouseEvent,
  type ReactNode,
  useCallback,
  useEffect,
  useId,
  useMemo,
  useRef,
  useState,
} from "react";
import { keysOf } from "../app/command";
import type { Column, Quality } from "../bridge/contract";
import type { Point } from "../document/layout";
import { chooseRecord } from "../preview/records";
import { useLatest, useReply } from "../preview/replies";
import { Prose } from "../widgets/surfaces";
import { ColumnMenu } from "./ColumnMenu";
import { clamped, moved, type Spot, spotOf } from "./cursor";
import { GridLine, ID_WIDTH, ROW_HEIGHT } from "./GridLine";
import { Heading } from "./Heading";
import { cellsAround } from "./page";
import { resizeColumn, type Scope } from "./store";
import { HEADER_HEIGHT, useGridWindow } from "./useGridWindow";
import { copyValue, ValueDialog } from "./ValueDialog";

const RESIZE_STEP = 24;

interface GridProps {
  scope: Scope;
  columns: Column[];
  /** How many records the selection has. */
  count: number;
  onFilter: (path: string, quality: Quality) => void;
}

/** Draws, and asks for, only the rows and columns that are in view. */
export function Grid({ scope, columns, count, onFilter }: GridProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const { down, across, inView } = useGridWindow(scroller, scope, count, columns);
  const lines = down.getVirtualItems();
  const asked = cellsAround(
    scope.selection,
    [lines[0]?.index, lines.at(-1)?.index],
    [inView[0]?.place, inView.at(-1)?.place],
  );
  const page = useLatest(useReply(asked, scope.found));
  const paths = page?.paths;
  const slots = useMemo(() => new Map(paths?.map((path, slot) => [path, slot])), [paths]);

  const cursorId = useId();
  const last = { row: count - 1, column: columns.length - 1 };
  const [wanted, setWanted] = useState<Spot | null>(null);
  const cursor = wanted && count > 0 ? clamped(wanted, last) : null;
  const [opened, setOpened] = useState<{ place: number; at: Point } | "value" | null>(null);
  const openMenu = useCallback((place: number, at: Point) => setOpened({ place, at }), [setOpened]);
  const record = cursor && page ? page.rows[cursor.row - page.first] : undefined;
  const [source, id] = [record?.source, record?.id];
  useEffect(() => {
    if (source !== undefined && id !== undefined) chooseRecord({ source, id });
  }, [source, id]);

  const column = columns[cursor?.column ?? 0];
  const cell = cursor && column && { scope, column, row: cursor.row };
  const onKeyDown = (event: KeyboardEvent): void => {
    const [keys, grid] = [keysOf(event.nativeEvent), event.currentTarget];
    const pageRows = Math.floor((grid.clientHeight - HEADER_HEIGHT) / ROW_HEIGHT);
    const next = moved(keys, cursor ?? { row: -1, column: 0 }, last, pageRows);
    const width = inView.find(({ place }) => place === cursor?.column)?.width;
    if (next) {
      setWanted(next);
      down.scrollToIndex(next.row);
      across.scrollToIndex(next.column);
    } else if (cell && keys === "Mod+C") {
      void copyValue(cell);
    } else if (cell && keys === "Enter") {
      setOpened("value");
    } else if (cell && width && /^Shift\+Arrow(Left|Right)$/.test(keys)) {
      resizeColumn(cell.column.path, width + (keys.endsWith("Left") ? -RESIZE_STEP : RESIZE_STEP));
    } else if (["Alt+ArrowDown", "Shift+F10", "ContextMenu"].includes(keys)) {
      const { x, bottom } = (document.getElementById(cursorId) ?? grid).getBoundingClientRect();
      openMenu(cursor?.column ?? 0, { x, y: bottom });
    } else {
      return;
    }
    event.preventDefault();
  };
  const onContextMenu = (event: MouseEvent): void => {
    const spot = spotOf(event.target);
    if (!spot) return;
    event.preventDefault();
    setWanted(spot);
    openMenu(spot.column, { x: event.clientX, y: event.clientY });
  };

  const [judged, quality] = scope.selection.quality ?? [];
  const menuColumn = typeof opened === "object" && opened ? columns[opened.place] : undefined;
  return (
    <>
      <div
        ref={scroller}
        className="grid"
        role="grid"
        aria-label={scope.into === null ? "Records" : "Input records"}
        aria-rowcount={count + 1}
        aria-colcount={columns.length + 1}
        aria-activedescendant={cursor ? cursorId : undefined}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onClick={({ target }) => setWanted(spotOf(target) ?? wanted)}
        onDoubleClick={({ target }) => spotOf(target) && setOpened("value")}
        onContextMenu={onContextMenu}
      >
        <div className="grid-body" style={{ height: down.getTotalSize(), width: across.getTotalSize() }}>
          <div role="row" aria-rowindex={1} className="grid-head" style={{ height: HEADER_HEIGHT }}>
            <div className="grid-id" style={{ width: ID_WIDTH }}>
              #
            </div>
            {inView.map((placed) => (
              <Heading
                key={placed.column.path}
                {...placed}
                filter={placed.column.path === judged ? quality : undefined}
                onFilter={onFilter}
                onMenu={openMenu}
              />
            ))}
          </div>
          {lines.map(({ index, start }) => (
            <GridLine
              key={index}
              index={index}
              top={start}
              row={page?.rows[index - page.first]}
              slots={slots}
              inView={inView}
              atFault={judged}
              cursor={cursor?.row === index ? cursor.column : undefined}
              cursorId={cursorId}
            />
          ))}
        </div>
      </div>
      {record?.reason && (
        <p className="grid-reason">
          <Prose text={record.reason} />
        </p>
      )}
      {opened === "value" && cell && <ValueDialog {...cell} onClose={() => setOpened(null)} />}
      {typeof opened === "object" && opened && menuColumn && (
        <ColumnMenu
          scope={scope}
          column={menuColumn}
          columns={columns}
          at={opened.at}
          cell={
            cursor?.column === opened.place && record
              ? { row: cursor.row, record, value: new Map(record.cells).get(slots.get(menuColumn.path) ?? -1) ?? null }
              : undefined
          }
          onFilter={onFilter}
          onClose={() => setOpened(null)}
        />
      )}
    </>
  );
}
