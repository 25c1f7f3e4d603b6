import type { ReactNode } from "react";
import type { Note } from "../bridge/contract";
import { scrolledByKeys } from "../widgets/focus";
import { Prose } from "../widgets/surfaces";
import { clipped } from "../widgets/words";
import { RequestView, SHOWN_TEXT } from "./Requests";

/** Something a step said or would do about a record. */
export function NoteView({ note }: { note: Note }): ReactNode {
  switch (note.kind) {
    case "request":
      return <RequestView request={note.request} />;
    case "output":
      return (
        <div className="request">
          <div className="muted">Would write to {note.target}</div>
          <pre className="file" {...scrolledByKeys(`Text of ${note.target}`)}>
            {clipped(note.text, SHOWN_TEXT)}
          </pre>
        </div>
      );
    case "rule":
      return (
        <p>
          <span className="badge">Rule</span> <strong>{note.name}</strong>{" "}
          <span className="muted">
            <Prose text={note.changes.join("; ")} />
          </span>
        </p>
      );
    case "log":
      return (
        <p>
          <span className="badge">Log</span> <span className="mono">{clipped(note.text, SHOWN_TEXT)}</span>
        </p>
      );
  }
}
