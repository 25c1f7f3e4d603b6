import { create } from "zustand";
import type { Draft, Environment } from "../bridge/contract";
import { emptyPipeline, findStep, type Pipeline, writePipeline } from "./pipeline";

const HISTORY_LENGTH = 500;
const TYPING_PAUSE_MS = 1500;

export const ENVIRONMENTS: readonly Environment[] = ["Development", "Test", "Acceptance", "Production"];

interface Moment {
  pipeline: Pipeline;
  selected: readonly string[];
}

interface DocumentState extends Moment {
  past: readonly Moment[];
  future: readonly Moment[];
  /** The pipeline as it is on disk. */
  saved: Pipeline;
  path: string | null;
  /** Stands in for the file's name until there is one, so that no two unsaved pipelines share run state. */
  standIn: string;
  /** By which the shell knows this document's file, and what it may connect to. */
  ticket: string;
  /** Counts the times that the user has allowed its connections. */
  agreed: number;
  /** Where relative paths start. */
  folder: string;
  environment: Environment;
  /** Counts the documents opened in this window, so that views can start afresh for each. */
  opened: number;
  typing: { setting: string; at: number } | null;
}

const blank = emptyPipeline();

export const useDocument = create<DocumentState>(() => ({
  pipeline: blank,
  selected: [],
  past: [],
  future: [],
  saved: blank,
  path: null,
  standIn: "",
  ticket: "",
  agreed: 0,
  folder: "",
  environment: "Development",
  opened: 0,
  typing: null,
}));

export interface EditOptions {
  /** Names the setting being typed in: a burst of edits to it is one undo step. */
  typing?: string;
  select?: readonly string[];
}

export function edit(change: (pipeline: Pipeline) => Pipeline, options: EditOptions = {}): void {
  useDocument.setState(({ pipeline, selected, past, typing }) => {
    const next = change(pipeline);
    if (next === pipeline) return {};
    const at = Date.now();
    const continues = typing !== null && typing.setting === options.typing && at - typing.at < TYPING_PAUSE_MS;
    const wanted = options.select ?? selected;
    const remaining = wanted.filter((id) => findStep(next, id));
    return {
      pipeline: next,
      selected: remaining.length === wanted.length ? wanted : remaining,
      past: continues ? past : [...past, { pipeline, selected }].slice(-HISTORY_LENGTH),
      future: [],
      typing: options.typing === undefined ? null : { setting: options.typing, at },
    };
  });
}

function travel(from: "past" | "future", to: "past" | "future"): void {
  useDocument.setState((state) => {
    const moment = state[from].at(-1);
    if (!moment) return {};
    const present = { pipeline: state.pipeline, selected: state.selected };
    return { ...moment, [from]: state[from].slice(0, -1), [to]: [...state[to], present], typing: null };
  });
}

export const undo = (): void => travel("past", "future");
export const redo = (): void => travel("future", "past");
export const select = (selected: readonly string[]): void => useDocument.setState({ selected, typing: null });

/**
 * Shows another document. It starts in Development, so that a choice of Production never carries over. Without a ticket
 * from the shell, it counts as someone else's.
 */
export function load(pipeline: Pipeline, path: string | null, folder: string, ticket?: string): void {
  useDocument.setState(({ opened }) => ({
    ...useDocument.getInitialState(),
    pipeline,
    saved: pipeline,
    path,
    standIn: `untitled-${Date.now()}`,
    ticket: ticket ?? `imported-${opened}`,
    folder,
    opened: opened + 1,
  }));
}

export const isUnsaved = (state: DocumentState): boolean => state.pipeline !== state.saved;
export const selectedStep = (state: DocumentState): string | undefined =>
  state.selected.length === 1 ? state.selected[0] : undefined;

export const fileNameOf = (path: string): string => path.split(/[/\\]/).at(-1) ?? path;

/** Changes when the run state that applies does. */
export const stateKey = ({ path, standIn, environment }: DocumentState): string => `${environment} ${path ?? standIn}`;

export function currentDraft(): Draft {
  const { pipeline, path, standIn, ticket, folder, environment } = useDocument.getState();
  return { text: writePipeline(pipeline), name: fileNameOf(path ?? standIn), ticket, folder, environment, params: {} };
}

const ONLY_DRAWN = new Set(["layout", "notes"]);

/** Calls `listener` when what would run has changed. Moving or selecting a step is no such change. */
export function onDraftChange(listener: () => void): void {
  useDocument.subscribe((now, before) => {
    const keys = new Set([...now.pipeline.keys(), ...before.pipeline.keys()]);
    const edited = [...keys].some((key) => !ONLY_DRAWN.has(key) && now.pipeline.get(key) !== before.pipeline.get(key));
    const moved = now.folder !== before.folder || now.opened !== before.opened;
    const trusted = now.ticket !== before.ticket || now.agreed !== before.agreed;
    if (edited || moved || trusted || stateKey(now) !== stateKey(before)) listener();
  });
}
