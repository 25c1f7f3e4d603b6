import { create } from "zustand";
import { bridge, messageOf } from "../bridge/bridge";
import type { FieldInfo, Overview, Problem, Question, RecordRef, Refreshed, Reply } from "../bridge/contract";
import { latestOnly } from "../bridge/latest";
import { stepsOf } from "../document/pipeline";
import { currentDraft, onDraftChange, selectedStep, useDocument } from "../document/store";
import { portsAt } from "./ports";
import { keepUnchanged } from "./unchanged";

export const SAMPLE_SIZES = [50, 200, 500, 1000, 2000];
/** For questions beside the preview: enough to make one of edits that come together. */
export const DEBOUNCE_MS = 8;

interface PreviewState {
  /** Problems and counts. The rows stay in the workbench. */
  preview: Overview | null;
  /** What the workbench knows that preview by. */
  serial: number | null;
  /** By `keyOf` their questions. */
  replies: ReadonlyMap<string, Reply | null>;
  /** The preview on screen is older than the pipeline on screen. */
  refreshing: boolean;
  error: string | null;
  limit: number;
  /** The record that examples and live results are for. */
  chosen: RecordRef | null;
}

const NOTHING = { preview: null, serial: null, replies: new Map(), refreshing: false, error: null };

export const usePreview = create<PreviewState>(() => ({ ...NOTHING, limit: 50, chosen: null }));

// The workbench outlives a reload of the page, after which serials must still rise.
let lastSerial = Date.now();
export const nextSerial = (): number => ++lastSerial;

/** `found` is the serial of a search. Without one, the question is about whichever preview is on screen. */
export const keyOf = (question: Question, found: number | null = null): string => JSON.stringify([question, found]);
const questionIn = (key: string): Question => (JSON.parse(key) as [Question])[0];
const foundIn = (key: string): number | null => (JSON.parse(key) as [Question, number | null])[1];

const watchers = new Set<{ key: string }>();

/** Completion cannot wait for a reply, so the fields that reach the selected step are always asked for. */
function watchedKeys(): string[] {
  const state = useDocument.getState();
  const fields = keyOf({ kind: "fields", ports: portsAt(state.pipeline, selectedStep(state) ?? null, "input") });
  return [...new Set([fields, ...[...watchers].map(({ key }) => key)])];
}

let isAsking = false;

/** One round at a time, so that fast scrolling asks only for where it has got to. */
async function askWhatIsMissing(): Promise<void> {
  const { serial, replies } = usePreview.getState();
  if (isAsking || serial === null) return;
  const missing = watchedKeys().filter((key) => !replies.has(key));
  if (missing.length === 0) return;
  isAsking = true;
  // Together, as each call unpacks the records that it is about.
  const askAbout = async (found: number | null): Promise<[string, Reply | null][]> => {
    const keys = missing.filter((key) => foundIn(key) === found);
    const given = await bridge.askSample(found ?? serial, keys.map(questionIn));
    return keys.map((key, at) => [key, given[at] ?? null]);
  };
  try {
    const answered = (await Promise.all([...new Set(missing.map(foundIn))].map(askAbout))).flat();
    const watched = watchedKeys();
    const stillWanted = [...replies].filter(([key]) => watched.includes(key));
    if (usePreview.getState().serial === serial)
      usePreview.setState({ replies: new Map([...stillWanted, ...answered]) });
  } catch (error) {
    usePreview.setState({ ...NOTHING, error: messageOf(error) });
  }
  isAsking = false;
  return askWhatIsMissing();
}

/** Keeps the reply to a question in the store, with each preview, until the function that it gives is called. */
export function watch(key: string): () => void {
  const watcher = { key };
  watchers.add(watcher);
  queueMicrotask(() => void askWhatIsMissing());
  return () => void watchers.delete(watcher);
}

/** The lists of fields in the preview on screen, by digest. */
let fieldLists: Record<string, FieldInfo[] | undefined> = {};

function show([serial, keys, refreshed]: [number, string[], Refreshed]): void {
  const [known, before] = [{ ...fieldLists, ...refreshed.new_fields }, usePreview.getState()];
  fieldLists = {};
  for (const [id, step] of Object.entries(refreshed.check.steps)) {
    const [input = [], output = []] = (refreshed.fields[id] ?? []).map(
      (digest) => (fieldLists[digest] = known[digest]),
    );
    if (step) Object.assign(step, { input, output });
  }
  const preview = keepUnchanged(before.preview, { check: refreshed.check, steps: refreshed.steps });
  const replies = new Map(
    keys.map((key, at) => [key, keepUnchanged(before.replies.get(key), refreshed.replies[at] ?? null)]),
  );
  usePreview.setState({ preview, serial, replies, refreshing: false, error: null });
  void askWhatIsMissing();
}

// At once, so that the engine works while the edit is painted. A preview that is overtaken is cancelled.
const ask = latestOnly(show, (error) => usePreview.setState({ ...NOTHING, error: messageOf(error) }), 0);

export function refreshPreview(): void {
  if (stepsOf(useDocument.getState().pipeline).length === 0) {
    ask(null);
    usePreview.setState(NOTHING);
    return;
  }
  if (!usePreview.getState().refreshing) usePreview.setState({ refreshing: true });
  ask(async (signal) => {
    const { serial: shown, limit } = usePreview.getState();
    const keys = watchedKeys().filter((key) => foundIn(key) === null);
    const questions = keys.map(questionIn);
    const refresh = { serial: nextSerial(), shown, limit, known_fields: Object.keys(fieldLists), questions };
    return [refresh.serial, keys, await bridge.refreshPreview(currentDraft(), refresh, signal)];
  });
}

export function setSampleSize(limit: number): void {
  usePreview.setState({ limit });
  refreshPreview();
}

export function keepPreviewFresh(): void {
  useDocument.subscribe((now, before) => {
    if (now.opened !== before.opened) usePreview.setState({ ...NOTHING, chosen: null });
    if (now.selected !== before.selected) setTimeout(() => void askWhatIsMissing());
  });
  onDraftChange(refreshPreview);
}

const NO_PROBLEMS: Problem[] = [];

export const allProblems = (state: PreviewState): Problem[] => state.preview?.check.problems ?? NO_PROBLEMS;
