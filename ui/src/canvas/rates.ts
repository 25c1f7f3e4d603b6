import type { Progress } from "../bridge/contract";
import type { Outlet } from "../document/wiring";
import { isActive, type RunState, useRun } from "../run/store";

/** A rate is taken over this long, as one from tick to tick would flicker. */
const WINDOW_SECONDS = 2;

let recent: Progress[] = [];

useRun.subscribe(({ progress }, before) => {
  if (progress === before.progress) return;
  const isRecent = (earlier: Progress): boolean => (progress?.seconds ?? 0) - earlier.seconds <= WINDOW_SECONDS;
  const stale = Math.max(
    0,
    recent.findLastIndex((earlier) => !isRecent(earlier)),
  );
  recent = progress ? [...recent.slice(stale), progress] : [];
});

/** How many records a second leave by a port, while a run goes on. */
export function rateAt(state: RunState, { step, port }: Outlet): number | undefined {
  const [first, last] = [recent[0], state.progress];
  if (!isActive(state) || !first || !last || last.seconds <= first.seconds) return undefined;
  const passed = (progress: Progress): number => progress.steps[step]?.outputs[port] ?? 0;
  return Math.round((passed(last) - passed(first)) / (last.seconds - first.seconds));
}
