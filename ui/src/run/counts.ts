import type { Count, Progress, RunSummary, StepCounts } from "../bridge/contract";
import { sourcesOf } from "../catalogue/store";
import { useDocument } from "../document/store";

export const DELIVERED = ["handled", "sent", "would_send"];

/** A count whose records are on show. */
export interface OpenedCount {
  count: Count;
  total: number;
}

/** How many records a writer has written or sent, or would have. */
export const deliveredBy = ({ outcomes }: StepCounts): number =>
  DELIVERED.reduce((sum, outcome) => sum + (outcomes[outcome] ?? 0), 0);

export const recordsRead = (progress: Progress | null | undefined): number =>
  sourcesOf(useDocument.getState().pipeline).reduce((sum, id) => sum + (progress?.steps[id]?.input ?? 0), 0);

export function duration(seconds: number): string {
  if (seconds < 0.001) return "<1 ms";
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

/** The parameters that a run was given in place of the file's own. */
export const paramsInWords = ({ call }: RunSummary): string =>
  Object.entries(call.params)
    .map(([name, value]) => `${name}=${value}`)
    .join(", ");
