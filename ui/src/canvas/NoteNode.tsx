import type { NodeProps } from "@xyflow/react";
import { memo, type ReactNode, useEffect, useRef } from "react";
import { asText } from "../document/json";
import { noteAt, notesOf, withNote } from "../document/notes";
import { edit, useDocument } from "../document/store";
import { useCanvas } from "./store";
import { focusCanvas } from "./view";

function Writer({ id, nodeKey, text }: { id: string; nodeKey: string; text: string }): ReactNode {
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    box.current?.focus({ preventScroll: true });
    box.current?.setSelectionRange(box.current.value.length, box.current.value.length);
  }, []);
  return (
    <textarea
      ref={box}
      className="nodrag nopan"
      aria-label="Text of the note"
      placeholder="Write a note"
      value={text}
      onChange={({ target }) => edit((pipeline) => withNote(pipeline, id, target.value), { typing: nodeKey })}
      onKeyDown={({ key }) => key === "Escape" && focusCanvas()}
      onBlur={() => useCanvas.setState({ writing: null })}
    />
  );
}

/** The text stays in place below the box that edits it, and so gives the note its height. */
export const NoteNode = memo(function NoteNode({ id: key }: NodeProps): ReactNode {
  const id = noteAt(key) ?? "";
  const text = useDocument((state) => asText(notesOf(state.pipeline).get(id)));
  const isWriting = useCanvas((state) => state.writing === key);
  return (
    <div className="note-node" onDoubleClick={() => useCanvas.setState({ writing: key })}>
      <p data-empty={text === ""}>{text === "" ? "Double-click to write" : `${text}\n`}</p>
      {isWriting && <Writer id={id} nodeKey={key} text={text} />}
    </div>
  );
});
