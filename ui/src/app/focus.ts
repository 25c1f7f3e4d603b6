import { reveal } from "../problems/reveal";
import { allProblems, usePreview } from "../preview/store";

const PANELS = [".toolbar", ".banners", ".palette", ".canvas", ".inspector", ".shelf", ".bottom-panel"];
const CONTROLS = ":is(input, select, textarea, button, [tabindex='0'], .cm-content):not(:disabled, [tabindex='-1'])";

export function focusPanel(panel: Element | null | undefined): void {
  (panel?.matches(CONTROLS) ? (panel as HTMLElement) : panel?.querySelector<HTMLElement>(CONTROLS))?.focus();
}

/** Moves the focus to the next part of the window, or the one before. */
export function focusNextPanel(direction: 1 | -1): void {
  const panels = PANELS.flatMap((name) => document.querySelector(name) ?? []).filter(
    (panel) => panel.matches(CONTROLS) || panel.querySelector(CONTROLS),
  );
  // The list of fields lies within the settings.
  const current = panels.findLastIndex((panel) => panel.contains(document.activeElement));
  focusPanel(panels.at((current + direction) % panels.length));
}

let lastProblem = -1;

export const hasProblems = (): boolean => allProblems(usePreview.getState()).length > 0;

export function revealNextProblem(): void {
  const problems = allProblems(usePreview.getState());
  lastProblem = (lastProblem + 1) % Math.max(1, problems.length);
  const problem = problems[lastProblem];
  if (problem) reveal(problem);
}
