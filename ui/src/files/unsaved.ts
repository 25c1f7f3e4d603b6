import { create } from "zustand";
import { bridge, messageOf } from "../bridge/bridge";
import type { KeptWork } from "../bridge/contract";
import { oneAtATime } from "../bridge/turns";
import { emptyPipeline } from "../document/pipeline";
import { currentDraft, isUnsaved, load, useDocument } from "../document/store";
import { contentsOf } from "./contents";

/** The most that a crash can lose. */
const KEEP_WITHIN_MS = 400;

/** Another window can crash while this one is open. */
const LOOK_EVERY_MS = 3000;

interface UnsavedState {
  /** What other windows left behind, less what the user has put off. */
  offered: KeptWork[];
  /** Why this window's work is not being kept. */
  trouble: string | null;
}

export const useUnsaved = create<UnsavedState>(() => ({ offered: [], trouble: null }));

const inTurn = oneAtATime();
const putOff = new Set<string>();
let timer: ReturnType<typeof setTimeout> | undefined;

function keep(): void {
  clearTimeout(timer);
  timer = undefined;
  inTurn(() => bridge.keepUnsaved(isUnsaved(useDocument.getState()) ? currentDraft() : null)).then(
    () => useUnsaved.setState({ trouble: null }),
    (error: unknown) => useUnsaved.setState({ trouble: messageOf(error) }),
  );
}

export function keepUnsavedWork(): void {
  useDocument.subscribe((now, before) => {
    const changed = (["pipeline", "saved", "ticket", "agreed"] as const).some((key) => now[key] !== before[key]);
    if (changed && isUnsaved(now)) timer ??= setTimeout(keep, KEEP_WITHIN_MS);
    else if (changed && isUnsaved(before)) keep();
  });
  setInterval(() => void findLeftBehind(), LOOK_EVERY_MS);
  void findLeftBehind();
}

/** For a window that closes with the user's leave. */
export function forgetUnsavedWork(): Promise<void> {
  clearTimeout(timer);
  return inTurn(() => bridge.keepUnsaved(null)).catch(() => {});
}

export async function findLeftBehind(): Promise<void> {
  useUnsaved.setState({ offered: (await bridge.leftBehind()).filter(({ id }) => !putOff.has(id)) });
}

export function putOffWork({ id }: KeptWork): void {
  putOff.add(id);
  void findLeftBehind();
}

export const restoreWork = ({ id }: KeptWork): Promise<void> =>
  inTurn(async () => {
    const { text, path, folder, name, ticket } = await bridge.restoreWork(id);
    const pipeline = contentsOf({ path: "The kept work", text });
    load(pipeline, path, folder, ticket);
    useDocument.setState({ saved: emptyPipeline(), ...(path === null && { standIn: name }) });
  });
