import { type ReactNode, useState } from "react";
import type { Note, NoteKind } from "../bridge/contract";
import { useLatest, useReply } from "../preview/replies";
import { usePreview } from "../preview/store";
import { counted } from "../widgets/words";
import { NoteView } from "./NoteView";
import { usePage } from "./Pager";
import { RecordLink } from "./RecordLists";
import { RequestLine, SHOWN_TEXT } from "./Requests";
import { SampleBadge } from "./SampleBadge";

const PAGE_NOTES = 50;
const LONGEST = { line: 200, note: 4000 };

interface NotesProps {
  step: string;
  of: NoteKind;
  count: number;
}

function useNotes(step: string, of: NoteKind, rows: [number, number], longest: number): Note[] {
  return useLatest(useReply({ kind: "notes", step, of, record: null, rows, longest }))?.notes ?? [];
}

/** Each record's piece of Turtle stands alone, and so declares the prefixes again. */
const PREFIXES = /^(@prefix \S*: <\S*> \.\n)+/;

/** Joins the pieces of text that go to one file, so that they read as that file. */
function joinOutputs(notes: Note[]): Note[] {
  const joined: Note[] = [];
  for (const note of notes) {
    const last = joined.at(-1);
    if (note.kind === "output" && last?.kind === "output" && last.target === note.target) {
      last.text += (last.text.endsWith("\n") ? "" : "\n") + note.text.replace(PREFIXES, "");
    } else {
      joined.push({ ...note });
    }
  }
  return joined;
}

function NoteList({ step, of, count }: NotesProps): ReactNode {
  const { rows, pager } = usePage(count, PAGE_NOTES);
  return (
    <>
      <div className="scroll padded stack snug" key={rows[0]}>
        {joinOutputs(useNotes(step, of, rows, LONGEST.note)).map((note, index) =>
          note.kind === "output" ? (
            <NoteView key={index} note={note} />
          ) : (
            <div key={index} className="record-note">
              <RecordLink record={note} />
              <NoteView note={note} />
            </div>
          ),
        )}
      </div>
      {pager}
    </>
  );
}

function RequestList({ step, of, count }: NotesProps): ReactNode {
  const { rows, pager } = usePage(count, PAGE_NOTES);
  const [wanted, setWanted] = useState(0);
  const chosen = Math.min(rows[0] + wanted, count - 1);
  const [whole] = useNotes(step, of, [chosen, chosen + 1], SHOWN_TEXT);
  return (
    <div className="master-detail">
      <div className="paged-list">
        <div className="scroll request-list" key={rows[0]}>
          {useNotes(step, of, rows, LONGEST.line).map(
            (note, index) =>
              note.kind === "request" && (
                <RequestLine
                  key={index}
                  request={note.request}
                  place={rows[0] + index}
                  aria-current={rows[0] + index === chosen}
                  onClick={() => setWanted(index)}
                />
              ),
          )}
        </div>
        {pager}
      </div>
      <div className="scroll padded">{whole && <NoteView note={whole} />}</div>
    </div>
  );
}

/** What a step would send or write, or what it said, a page at a time. */
export function StepNotes(props: NotesProps): ReactNode {
  const isAll = usePreview(({ preview }) => preview?.steps[props.step]?.is_whole);
  const input = usePreview(({ preview }) => preview?.steps[props.step]?.counts.input ?? 0);
  return (
    <>
      {props.of === "request" ? <RequestList {...props} /> : <NoteList {...props} />}
      <footer className="records-status" role="status">
        <SampleBadge isAll={isAll} />
        <span className="clip muted figures">
          From {counted(input, "record")}
          {!isAll && ". A dry run goes through all of them."}
        </span>
      </footer>
    </>
  );
}
