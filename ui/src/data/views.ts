import type { Note, Preview, PreviewRow, Request } from "../bridge/contract";
import { ERRORS, MAIN } from "../document/pipeline";
import { rowsInto } from "../preview/fields";
import { deliveredBy } from "../run/counts";
import { capitalised } from "../widgets/words";

/** One thing that the data panel can show of a step. */
export type View = { key: string; title: string; count: number } & (
  { rows: PreviewRow[] } | { requests: Request[] } | { notes: Note[] }
);

export const INPUT = "$input";

/** Joins the pieces of text that go to one file, so that they read as that file. */
function joinOutputs(notes: Note[]): Note[] {
  const joined: Note[] = [];
  for (const note of notes) {
    const last = joined.at(-1);
    if (note.kind === "output" && last?.kind === "output" && last.target === note.target) {
      last.text += (last.text.endsWith("\n") ? "" : "\n") + note.text;
    } else {
      joined.push({ ...note });
    }
  }
  return joined;
}

/** The views of a step. What a writer would send stands in for its main port. */
export function viewsOf(preview: Preview, id: string, family: string | undefined): View[] {
  const views: View[] = [];
  const input = rowsInto(preview, id);
  const sample = preview.steps[id];
  if (family !== "source" && (sample || input.length > 0)) {
    views.push({ key: INPUT, title: "Input", count: sample?.counts.input ?? input.length, rows: input });
  }
  if (!sample) return views;

  const requests = sample.notes.flatMap((note) => (note.kind === "request" ? note.request : []));
  const outputs = joinOutputs(sample.notes.filter((note) => note.kind === "output"));
  const logs = sample.notes.filter((note) => note.kind === "log");
  const isWriter = family === "writer";
  if (!isWriter) {
    const main = sample.ports[MAIN];
    views.push({ key: MAIN, title: "Output", count: main?.total ?? 0, rows: main?.rows ?? [] });
  }
  if (requests.length > 0) {
    views.push({ key: isWriter ? MAIN : "$requests", title: "Would send", count: requests.length, requests });
  }
  if (outputs.length > 0) {
    const key = isWriter && requests.length === 0 ? MAIN : "$outputs";
    views.push({ key, title: "Would write", count: deliveredBy(sample.counts), notes: outputs });
  }
  const passed = sample.ports[MAIN];
  if (isWriter && requests.length > 0 && passed) {
    views.push({ key: "$passed", title: "Output", count: passed.total, rows: passed.rows });
  }
  for (const [port, records] of Object.entries(sample.ports)) {
    if (!records || port === MAIN || (port === ERRORS && records.total === 0)) continue;
    views.push({ key: port, title: capitalised(port), count: records.total, rows: records.rows });
  }
  const fired = sample.notes.filter((note) => note.kind === "rule");
  if (fired.length > 0) views.push({ key: "$rules", title: "Rules fired", count: fired.length, notes: fired });
  if (logs.length > 0) views.push({ key: "$logs", title: "Log", count: logs.length, notes: logs });
  return views;
}
