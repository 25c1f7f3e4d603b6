import { asObject, type JsonObject, withEntry } from "./json";
import type { Pipeline } from "./pipeline";

/** A step's id has no dot, so a note's key in `layout` is never a step's. */
const PREFIX = "notes.";

export const keyOfNote = (id: string): string => PREFIX + id;
export const noteAt = (key: string): string | undefined =>
  key.startsWith(PREFIX) ? key.slice(PREFIX.length) : undefined;

export const notesOf = (pipeline: Pipeline): JsonObject => asObject(pipeline.get("notes"));

/** Without a text, the note and its place are removed. */
export function withNote(pipeline: Pipeline, id: string, text: string | undefined): Pipeline {
  const notes = withEntry(notesOf(pipeline), id, text);
  const noted = withEntry(pipeline, "notes", notes.size > 0 ? notes : undefined);
  if (text !== undefined) return noted;
  return withEntry(noted, "layout", withEntry(asObject(pipeline.get("layout")), keyOfNote(id), undefined));
}
