import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useMemo, useRef, useState } from "react";
import { bridge } from "../bridge/bridge";
import type { Column, Question } from "../bridge/contract";
import { attempt } from "../files/dialogs";
import { askOnce, useReply } from "../preview/replies";
import { Modal } from "../widgets/surfaces";
import { counted } from "../widgets/words";
import { titleOf } from "./columns";
import type { Scope } from "./store";

const LINE_HEIGHT = 18;
/** A line of the text, or as much of one as fits, up to a space if one is near. */
const PIECE = /[^\n]{0,88}\n|[^\n]{1,88}$|[^\n]{40,88} |[^\n]{88}/gu;

interface CellAt {
  scope: Scope;
  column: Column;
  row: number;
}

const questionOf = ({ scope, column, row }: CellAt): Extract<Question, { kind: "value" }> => ({
  kind: "value",
  selection: scope.selection,
  row,
  column: column.path,
});

/** The whole value, of which the grid may have only the start. */
export const copyValue = (cell: CellAt): Promise<boolean> =>
  attempt("The value could not be copied", async () => {
    const value = await askOnce(questionOf(cell), cell.scope.found);
    if (value) await bridge.copyText(value.text);
    return value !== null;
  });

function Lines({ text }: { text: string }): ReactNode {
  const lines = useMemo(() => text.match(PIECE) ?? [], [text]);
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => LINE_HEIGHT,
    overscan: 6,
  });
  return (
    <div ref={scroller} className="whole-value" role="document" aria-label="Value" tabIndex={0}>
      <div style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, start }) => (
          <div key={index} style={{ top: start, height: LINE_HEIGHT }}>
            {lines[index]}
          </div>
        ))}
      </div>
    </div>
  );
}

function lengthOf(text: string): number {
  return text.length - (text.match(/[\uD800-\uDBFF]/g)?.length ?? 0);
}

export function ValueDialog({ onClose, ...cell }: CellAt & { onClose: () => void }): ReactNode {
  const value = useReply(questionOf(cell), cell.scope.found);
  const [copied, setCopied] = useState(false);
  return (
    <Modal title={titleOf(cell.column)} onClose={onClose}>
      <p className="muted">
        {!value
          ? "Reading…"
          : value.of === "null"
            ? "null"
            : `${value.of}, ${counted(lengthOf(value.text), "character")}`}
      </p>
      <Lines key={String(Boolean(value))} text={value?.text ?? ""} />
      <footer>
        <button className="button" onClick={() => void copyValue(cell).then(setCopied)}>
          {copied ? "Copied" : "Copy"}
        </button>
        <button className="button" onClick={({ currentTarget }) => currentTarget.closest("dialog")?.close()}>
          Close
        </button>
      </footer>
    </Modal>
  );
}
