import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Cell, RecordRef } from "../bridge/contract";
import { type Fields, fieldsIn } from "../preview/cells";
import { useLatest, useReply } from "../preview/replies";
import { follow } from "../stepper/store";
import { CellView } from "./CellView";
import { usePage } from "./Pager";
import type { Scope } from "./store";

const PAGE_RECORDS = 25;
const OPEN_LEVELS = 2;

interface ListProps {
  scope: Scope;
  /** How many records the selection has. */
  count: number;
}

export function RecordLink({ record }: { record: RecordRef }): ReactNode {
  return (
    <button className="link" title="Follow this record" onClick={() => follow(record)}>
      Record {record.id}
    </button>
  );
}

function membersOf(cell: Cell): Fields {
  const isList = cell !== null && typeof cell === "object" && "list" in cell;
  return isList ? cell.list.map((item, index) => [String(index), item]) : (fieldsIn(cell) ?? []);
}

/** `openLevels` says how far down it starts unfolded. */
function Branch({ name, cell, openLevels }: { name: string; cell: Cell; openLevels: number }): ReactNode {
  const [open, setOpen] = useState(openLevels > 0);
  const members = membersOf(cell);
  if (members.length === 0) {
    return (
      <div className="leaf">
        <span className="key">{name}</span>
        <CellView cell={cell} length={Infinity} />
      </div>
    );
  }
  return (
    <div className="branch">
      <button aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight />
        <span className="key">{name}</span>
        {!open && <CellView cell={cell} />}
      </button>
      {open &&
        members.map(([key, member]) => <Branch key={key} name={key} cell={member} openLevels={openLevels - 1} />)}
    </div>
  );
}

export function Tree({ scope: { selection, found }, count }: ListProps): ReactNode {
  const { rows, pager } = usePage(count, PAGE_RECORDS);
  const page = useLatest(useReply({ kind: "records", selection, rows, whole: false }, found));
  return (
    <>
      <div className="scroll record-tree" key={rows[0]}>
        {page?.rows.map(({ id, fields }, index) => (
          <Branch key={index} name={`Record ${id}`} cell={{ record: fields }} openLevels={index ? 0 : OPEN_LEVELS} />
        ))}
      </div>
      {pager}
    </>
  );
}

export function Raw({ scope: { selection, found }, count }: ListProps): ReactNode {
  const { rows, pager } = usePage(count, PAGE_RECORDS);
  const page = useLatest(useReply({ kind: "raw", selection, rows }, found));
  return (
    <>
      <div className="scroll padded stack snug" key={rows[0]}>
        {page?.lines.map((line, index) => (
          <div key={index} className="record-note">
            <RecordLink record={line} />
            <div className="request">{line.text}</div>
          </div>
        ))}
      </div>
      {pager}
    </>
  );
}
