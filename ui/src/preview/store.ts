import { create } from "zustand";
import { bridge, messageOf } from "../bridge/bridge";
import type { Preview, Problem } from "../bridge/contract";
import { latestOnly } from "../bridge/latest";
import { stepsOf } from "../document/pipeline";
import { currentDraft, onDraftChange, useDocument } from "../document/store";

export const SAMPLE_SIZES = [50, 200, 500, 1000, 2000];
export const DEBOUNCE_MS = 40;

interface PreviewState {
  preview: Preview | null;
  /** The preview on screen is older than the pipeline on screen. */
  refreshing: boolean;
  error: string | null;
  limit: number;
}

export const usePreview = create<PreviewState>(() => ({ preview: null, refreshing: false, error: null, limit: 50 }));

const ask = latestOnly<Preview>(
  (preview) => usePreview.setState({ preview, refreshing: false, error: null }),
  (error) => usePreview.setState({ preview: null, refreshing: false, error: messageOf(error) }),
  DEBOUNCE_MS,
);

export function refreshPreview(): void {
  if (stepsOf(useDocument.getState().pipeline).length === 0) {
    ask(null);
    usePreview.setState({ preview: null, refreshing: false, error: null });
    return;
  }
  usePreview.setState({ refreshing: true });
  ask((signal) => bridge.preview(currentDraft(), { limit: usePreview.getState().limit, record: null }, signal));
}

export function setSampleSize(limit: number): void {
  usePreview.setState({ limit });
  refreshPreview();
}

export function keepPreviewFresh(): void {
  onDraftChange(refreshPreview);
  useDocument.subscribe((now, before) => now.opened === before.opened || usePreview.setState({ preview: null }));
}

const NO_PROBLEMS: Problem[] = [];

export const allProblems = (state: PreviewState): Problem[] => state.preview?.check.problems ?? NO_PROBLEMS;
