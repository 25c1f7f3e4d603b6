import { create } from "zustand";
import { showTab } from "../app/panel";
import { bridge, messageOf } from "../bridge/bridge";
import type { Progress, Recovery, RunReport, SandboxLog, StepCounts } from "../bridge/contract";
import { failuresIn, type Status } from "../canvas/status";
import { currentDraft, onDraftChange, stateKey, useDocument } from "../document/store";
import { refreshPreview } from "../preview/store";

export interface RunState {
  phase: "idle" | "running" | "cancelling" | "over";
  dryRun: boolean;
  progress: Progress | null;
  report: RunReport | null;
  sandbox: SandboxLog | null;
  error: string | null;
  /** The pipeline has been edited since this run began. */
  outdated: boolean;
  /** Whose history the run is in. */
  stateKey: string;
}

export const useRun = create<RunState>(() => ({
  phase: "idle",
  dryRun: false,
  progress: null,
  report: null,
  sandbox: null,
  error: null,
  outdated: false,
  stateKey: "",
}));

export const isActive = ({ phase }: RunState): boolean => phase === "running" || phase === "cancelling";

let stopper = new AbortController();
let finished = Promise.resolve();

const PLAIN_RUN: Recovery = {
  resume: false,
  resend: null,
  fresh: false,
  in_doubt: null,
  resync: false,
  allow_mass_delete: false,
};

async function run(dryRun: boolean, recovery: Recovery): Promise<void> {
  stopper = new AbortController();
  useRun.setState({
    ...useRun.getInitialState(),
    phase: "running",
    dryRun,
    stateKey: stateKey(useDocument.getState()),
  });
  showTab("run");
  try {
    const options = { dry_run: dryRun, from_record_id: null, head: null, recovery };
    const report = await bridge.run(
      currentDraft(),
      options,
      (progress) => useRun.setState({ progress }),
      stopper.signal,
    );
    useRun.setState({ report, sandbox: await bridge.sandboxRequests(), phase: "over" });
  } catch (error) {
    useRun.setState({ error: messageOf(error), phase: "over" });
  }
  // The run may have written a file that the pipeline also reads.
  refreshPreview();
}

/** Runs the pipeline that is on screen, saved or not. */
export function startRun(dryRun: boolean, recovery: Partial<Recovery> = {}): void {
  if (!isActive(useRun.getState())) finished = run(dryRun, { ...PLAIN_RUN, ...recovery });
}

/** Resolves once the run has stopped. */
export function cancelRun(): Promise<void> {
  if (isActive(useRun.getState())) useRun.setState({ phase: "cancelling" });
  stopper.abort();
  return finished;
}

export function keepRunCurrent(): void {
  onDraftChange(() => useRun.setState({ outdated: true }));
  useDocument.subscribe((now, before) => now.opened === before.opened || useRun.setState(useRun.getInitialState()));
}

/** A step's counts in the run, for as long as they describe what is on the canvas. */
export function countsOnCanvas(state: RunState, id: string): StepCounts | undefined {
  if ((state.outdated && !isActive(state)) || state.report?.status === "refused") return undefined;
  return (state.report ?? state.progress)?.steps[id];
}

export function runStatus(state: RunState, id: string): Status | undefined {
  const counts = countsOnCanvas(state, id);
  if (!counts) return undefined;
  if (!state.report) return { tone: "running", words: "Running" };
  if (state.report.failure?.step === id) return { tone: "error", words: "Failed" };
  if (state.report.status !== "succeeded") return { tone: "idle", words: "Stopped" };
  return failuresIn(counts) ?? { tone: "ready", words: "Done" };
}
