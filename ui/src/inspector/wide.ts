import { create } from "zustand";
import { bringIntoView, rememberView } from "../canvas/view";
import { selectedStep, useDocument } from "../document/store";

export const WIDE_PIXELS = 720;

/** Whether a step's settings are spread out, with a rule on one row and a request beside its form. */
export const useWide = create(() => false);

let restoreView: (() => void) | undefined;

/** The canvas shrinks, so it pans to keep the step in view, and back again afterwards. */
export function toggleWide(): void {
  if (useWide.getState()) restoreView?.();
  else restoreView = rememberView();
  useWide.setState((isWide) => !isWide, true);
  requestAnimationFrame(() => bringIntoView(selectedStep(useDocument.getState())));
}

useDocument.subscribe((state) => selectedStep(state) === undefined && useWide.setState(false, true));
