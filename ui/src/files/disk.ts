import { create } from "zustand";
import { bridge, messageOf } from "../bridge/bridge";
import type { OnDisk } from "../bridge/contract";
import { oneAtATime } from "../bridge/turns";
import { edit, isUnsaved, useDocument } from "../document/store";
import { remark } from "../widgets/Remark";
import { contentsOf } from "./contents";

/** Asking again and again also works on network drives, where a watcher hears nothing. */
const LOOK_EVERY_MS = 1500;

interface DiskState {
  found: OnDisk;
  /** The user has seen this, and goes on with the version in the window. */
  dismissed: boolean;
}

export const useDisk = create<DiskState>(() => ({ found: { state: "same" }, dismissed: false }));

/** A look at the file in the middle of a save would take that save for another's. */
export const withFile = oneAtATime();

export function noteFound(found: OnDisk): void {
  const known = useDisk.getState().found;
  if (JSON.stringify(known) !== JSON.stringify(found)) useDisk.setState({ found, dismissed: false });
}

/** Takes the file's version as an edit, so that an undo brings back the window's. */
async function adopt(mayAdopt: () => boolean): Promise<void> {
  const old = useDocument.getState().ticket;
  const { file, ticket } = await bridge.reload(old);
  const pipeline = contentsOf(file);
  if (useDocument.getState().ticket !== old || !mayAdopt()) return;
  // The ticket goes first, as the new text must never be judged by the old one.
  useDocument.setState({ ticket });
  edit(() => pipeline);
  useDocument.setState({ saved: pipeline });
  noteFound({ state: "same" });
  remark("The file changed on disk, and was reloaded.");
}

export const reload = (): Promise<void> => withFile(() => adopt(() => true));

const hasNothingToLose = (): boolean => !isUnsaved(useDocument.getState());

async function look(): Promise<void> {
  const { ticket, path } = useDocument.getState();
  if (path === null) return;
  const found = await bridge.onDisk(ticket);
  if (useDocument.getState().ticket !== ticket) return;
  if (found.state === "changed" && hasNothingToLose()) await adopt(hasNothingToLose);
  else noteFound(found);
}

export function watchFile(): void {
  const lookSoon = (): void => void setTimeout(() => void lookNow().finally(lookSoon), LOOK_EVERY_MS);
  const lookNow = (): Promise<void> =>
    withFile(look).catch((error: unknown) => noteFound({ state: "damaged", message: messageOf(error) }));
  lookSoon();
  window.addEventListener("focus", () => void lookNow());
  useDocument.subscribe((now, before) => now.opened === before.opened || noteFound({ state: "same" }));
}

/** Whether the window has the only whole copy, even without an edit. */
export const isFileLost = (): boolean => ["gone", "damaged"].includes(useDisk.getState().found.state);
