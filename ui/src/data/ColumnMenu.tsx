import { ArrowLeftRight, Copy, Footprints, Funnel, FunnelX, type LucideIcon, Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Cell, Column, ColumnAction, Conversion, GridRow, Quality } from "../bridge/contract";
import type { Point } from "../document/layout";
import { follow } from "../stepper/store";
import { Input } from "../widgets/controls";
import { CellView } from "./CellView";
import { ColumnProfile } from "./ColumnProfile";
import { titleOf } from "./columns";
import { addColumnStep } from "./columnSteps";
import { Popover } from "./Popover";
import type { Scope } from "./store";
import { copyValue } from "./ValueDialog";

const CONVERSIONS: [Conversion, string][] = [
  ["text", "Text"],
  ["number", "Number"],
  ["integer", "Whole number"],
  ["boolean", "True or false"],
  ["date", "Date"],
  ["datetime", "Date and time"],
];

interface ItemProps {
  icon?: LucideIcon;
  /** It leads to more of the menu. */
  asksMore?: boolean;
  autoFocus?: boolean;
  onClick: () => unknown;
  children: ReactNode;
}

function Item({ icon: Icon, asksMore, children, ...rest }: ItemProps): ReactNode {
  return (
    <button className="menu-item" data-closes={asksMore ? undefined : ""} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

interface RenameProps extends Pick<ColumnMenuProps, "column" | "columns"> {
  onRename: (name: string) => void;
}

function Rename({ column, columns, onRename }: RenameProps): ReactNode {
  const old = column.keys.at(-1) ?? "";
  const [name, setName] = useState(old);
  const wanted = column.keys.with(-1, name.trim());
  // The values of the other would be lost.
  const isTaken = columns.some(({ keys }) => wanted.every((key, depth) => keys[depth] === key));
  return (
    // The method closes the dialog when the form is sent.
    <form method="dialog" className="stack snug" onSubmit={() => onRename(name.trim())}>
      <h3>New name</h3>
      <Input label="New name" autoFocus value={name} onChange={setName} onFocus={({ target }) => target.select()} />
      {isTaken && name.trim() !== old && <span className="help">Another column has that name.</span>}
      <button className="button primary" disabled={name.trim() === "" || isTaken}>
        Rename
      </button>
    </form>
  );
}

interface ColumnMenuProps {
  scope: Scope;
  column: Column;
  /** All of the grid's. */
  columns: Column[];
  at: Point;
  /** The cell with the cursor, if it is in this column. */
  cell: { row: number; record: GridRow; value: Cell } | undefined;
  onFilter: (path: string, quality: Quality) => void;
  onClose: () => void;
}

export function ColumnMenu({ scope, column, columns, at, cell, onFilter, onClose }: ColumnMenuProps): ReactNode {
  const [asking, setAsking] = useState<"name" | "type" | null>(null);
  const add = (action: ColumnAction): void => void addColumnStep(scope, column, action);
  return (
    <Popover label={`Column ${titleOf(column)}`} at={at} onClose={onClose}>
      <div className="column-actions">
        {asking === "name" && <Rename {...{ column, columns }} onRename={(name) => add({ kind: "rename", name })} />}
        {asking === "type" && <h3>Change type to</h3>}
        {asking === "type" &&
          CONVERSIONS.map(([to, title], index) => (
            <Item key={to} autoFocus={index === 0} onClick={() => add({ kind: "convert", to })}>
              {title}
            </Item>
          ))}
        {asking === null && (
          <>
            <h3>Add a step</h3>
            <Item icon={Pencil} asksMore onClick={() => setAsking("name")}>
              Rename…
            </Item>
            <Item icon={ArrowLeftRight} asksMore onClick={() => setAsking("type")}>
              Change type…
            </Item>
            <Item icon={Trash2} onClick={() => add({ kind: "remove" })}>
              Remove
            </Item>
            {cell ? (
              <>
                <Item icon={Funnel} onClick={() => add({ kind: "filter", row: cell.row, keep: true })}>
                  Keep only <CellView cell={cell.value} />
                </Item>
                <Item icon={FunnelX} onClick={() => add({ kind: "filter", row: cell.row, keep: false })}>
                  Leave out <CellView cell={cell.value} />
                </Item>
                <h3>Record {cell.record.id}</h3>
                <Item icon={Copy} onClick={() => copyValue({ scope, column, row: cell.row })}>
                  Copy the value
                </Item>
                <Item icon={Footprints} onClick={() => follow(cell.record)}>
                  Follow the record
                </Item>
              </>
            ) : (
              <p className="help">To filter by a value, pick one of the most common, or right-click its cell.</p>
            )}
          </>
        )}
      </div>
      <ColumnProfile scope={scope} column={column} onFilter={onFilter} />
    </Popover>
  );
}
