import type { StepCounts } from "../bridge/contract";

const DELIVERED = ["handled", "sent", "would_send"];

/** How many records a writer has written or sent, or would have. */
export const deliveredBy = ({ outcomes }: StepCounts): number =>
  DELIVERED.reduce((sum, outcome) => sum + (outcomes[outcome] ?? 0), 0);
