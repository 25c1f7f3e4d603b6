import type { HTMLAttributes, KeyboardEvent } from "react";

const STEPS: Record<"down" | "across", Record<string, number>> = {
  down: { ArrowUp: -1, ArrowDown: 1 },
  across: { ArrowLeft: -1, ArrowRight: 1 },
};

/** For an arrow key along `axis`, moves the focus to the next of `controls`, round and round. */
export function focusNeighbour(
  event: KeyboardEvent,
  axis: keyof typeof STEPS,
  controls: Iterable<HTMLElement> = [],
): void {
  const step = STEPS[axis][event.key];
  if (step === undefined) return;
  event.preventDefault();
  const all = [...controls];
  all.at((all.indexOf(event.target as HTMLElement) + step) % all.length)?.focus();
}

/** For a row of a list: the up and down arrows choose the row beside it. */
export function chooseNeighbour(event: KeyboardEvent<HTMLElement>): void {
  const { nextElementSibling: ArrowDown, previousElementSibling: ArrowUp } = event.currentTarget;
  const neighbour = { ArrowDown, ArrowUp }[event.key];
  if (!(neighbour instanceof HTMLElement)) return;
  event.preventDefault();
  neighbour.focus();
  neighbour.click();
}

/** The props of an element that scrolls and holds no control. WebKit gives it the arrow keys only if it can have the focus. */
export const scrolledByKeys = (label: string): HTMLAttributes<HTMLElement> => ({
  tabIndex: 0,
  role: "region",
  "aria-label": label,
});
