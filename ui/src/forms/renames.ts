import { create } from "zustand";
import { messageOf } from "../bridge/bridge";
import { editing, type Followed } from "../bridge/editing";
import { asObject, parse, withEntry } from "../document/json";
import { notePending } from "../document/pending";
import { idOf, type Pipeline, stepsOf, writePipeline } from "../document/pipeline";
import { currentDraft, edit, type EditOptions, useDocument } from "../document/store";
import { tell } from "../files/dialogs";

/** What the last rename did to later steps, and the pipeline as it was before. */
export const useFollowed = create<{ last: (Followed & { origin: string; before: Pipeline }) | null }>(() => ({
  last: null,
}));

// The report goes when the rename is undone, or another pipeline is opened.
useDocument.subscribe((now, before) => {
  const { last } = useFollowed.getState();
  if (last && (now.pipeline === last.before || now.opened !== before.opened)) useFollowed.setState({ last: null });
});

type Change = (pipeline: Pipeline) => Pipeline;

/** Changes or adds the step `id`, and in the same undo step makes later steps follow the fields that this renames. */
export const editFollowingRenames = (id: string, change: Change, options: EditOptions = {}): Promise<void> =>
  notePending(editAndFollow(id, change, options));

async function editAndFollow(id: string, change: Change, options: EditOptions): Promise<void> {
  const { pipeline: before, opened } = useDocument.getState();
  const edited = change(before);
  const followed = await editing
    .followRenames(currentDraft(), writePipeline(edited), id)
    .catch((error: unknown) => void tell("The field was not renamed", [messageOf(error)]));
  const now = useDocument.getState();
  if (!followed || now.opened !== opened) return;
  if (now.pipeline !== before) return editAndFollow(id, change, options);

  const rewritten = new Map(followed.steps.map(([step, text]) => [step, asObject(parse(text))]));
  const steps = stepsOf(edited).map((step) => rewritten.get(idOf(step)) ?? step);
  edit(() => (rewritten.size > 0 ? withEntry(edited, "steps", steps) : edited), options);
  const later = followed.steps.filter(([step]) => step !== id);
  const isNews = later.length + followed.unfollowed.length > 0;
  useFollowed.setState({ last: isNews ? { ...followed, steps: later, origin: id, before } : null });
}
