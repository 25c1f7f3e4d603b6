import type { Overview, StepCounts } from "../bridge/contract";
import { NOT_ALLOWED } from "../files/trust";
import { counted, shortCount } from "../widgets/words";

export type Tone = "ready" | "running" | "warning" | "error" | "idle";

export interface Status {
  tone: Tone;
  words: string;
}

/** What a step's node says while the pipeline is being edited. */
export function draftStatus(id: string, execution: string, preview: Overview | null): Status {
  if (execution === "disabled") return { tone: "idle", words: "Disabled" };
  if (!preview) return { tone: "idle", words: "Checking" };
  const problems = preview.check.problems.filter((problem) => problem.step === id);
  if (problems.some(({ code }) => code === NOT_ALLOWED)) return { tone: "warning", words: "Not allowed" };
  const errors = problems.filter((problem) => problem.severity === "error").length;
  if (errors > 0) return { tone: "error", words: counted(errors, "problem") };
  const sample = preview.steps[id];
  if (sample?.failure) return { tone: "error", words: "Would stop" };
  if (problems.length > 0) return { tone: "warning", words: counted(problems.length, "warning") };
  if (execution === "execute_only") return { tone: "idle", words: "Run only" };
  if (!sample) return { tone: "idle", words: "Waiting" };
  return failuresIn(sample.counts) ?? { tone: "ready", words: "Ready" };
}

export function failuresIn(counts: StepCounts): Status | undefined {
  const failed = counts.outcomes.failed ?? 0;
  return failed > 0 ? { tone: "warning", words: `${shortCount(failed)} failed` } : undefined;
}
