import { create } from "zustand";
import { showTab } from "../app/panel";
import { bridge, messageOf } from "../bridge/bridge";
import type {
  Draft,
  DryPass,
  Progress,
  Recovery,
  RunOptions,
  RunReport,
  SandboxLog,
  StepCounts,
} from "../bridge/contract";
import { failuresIn, type Status } from "../canvas/status";
import { currentDraft, onDraftChange, stateKey, useDocument } from "../document/store";
import { ask, useDialog } from "../files/dialogs";
import { refreshPreview } from "../preview/store";
import type { OpenedCount } from "./counts";

export interface RunState {
  /** While it is `preparing`, nothing has started, and a dry pass may come first. */
  phase: "idle" | "preparing" | "running" | "cancelling" | "over";
  dryRun: boolean;
  progress: Progress | null;
  report: RunReport | null;
  dryPass: DryPass | null;
  sandbox: SandboxLog | null;
  error: string | null;
  /** The count last clicked on the canvas. */
  opened: OpenedCount | null;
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
  dryPass: null,
  sandbox: null,
  error: null,
  opened: null,
  outdated: false,
  stateKey: "",
}));

export const isActive = ({ phase }: RunState): boolean => phase !== "idle" && phase !== "over";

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

export const optionsOf = (dryRun: boolean, recovery: Partial<Recovery> = {}): RunOptions => ({
  dry_run: dryRun,
  from_record_id: null,
  head: null,
  recovery: { ...PLAIN_RUN, ...recovery },
});

const onProgress = (progress: Progress): void => useRun.setState({ progress });

async function rehearse(draft: Draft, options: RunOptions): Promise<DryPass> {
  useRun.setState({ dryRun: true, phase: "running" });
  const dryPass = await bridge.dryPass(draft, options, onProgress, stopper.signal);
  useRun.setState({ dryPass, report: dryPass.report, phase: "over" });
  return dryPass;
}

/** Shows the dry pass in a dialog, and resolves with whether the user then wants the run. */
async function isConfirmed(draft: Draft, options: RunOptions): Promise<boolean> {
  const answer = ask({ kind: "dry-pass" });
  const close = useDialog.getState().shown?.answer;
  void answer.then((given) => (given === "confirm" ? undefined : cancelRun()));
  const { status } = await rehearse(draft, options).then(
    ({ report }) => report,
    (error: unknown) => {
      close?.("cancel");
      throw error;
    },
  );
  if (status === "refused") {
    // The run would be refused for the same cause, and the ways on from that apply.
    useRun.setState({ dryRun: false, dryPass: null });
    close?.("cancel");
  }
  return (await answer) === "confirm";
}

async function run(dryRun: boolean, recovery: Partial<Recovery>): Promise<void> {
  stopper = new AbortController();
  // Taken once, so that what runs is what was confirmed.
  const draft = currentDraft();
  const options = optionsOf(dryRun, recovery);
  const started = { ...useRun.getInitialState(), dryRun, stateKey: stateKey(useDocument.getState()) };
  useRun.setState({ ...started, phase: "preparing" });
  showTab("run");
  try {
    if (dryRun) return void (await rehearse(draft, options));
    const needsDryPass = await bridge.needsDryPass(draft, options);
    if (stopper.signal.aborted) return useRun.setState({ phase: "idle" });
    if (needsDryPass && !(await isConfirmed(draft, options))) return;
    useRun.setState(({ outdated }) => ({ ...started, outdated, phase: "running" }));
    const report = await bridge.run(draft, options, onProgress, stopper.signal);
    useRun.setState({ report, sandbox: await bridge.sandboxRequests(), phase: "over" });
  } catch (error) {
    useRun.setState({ error: messageOf(error), phase: "over" });
  }
  // The run may have written a file that the pipeline also reads.
  refreshPreview();
}

/** Runs the pipeline that is on screen, saved or not. */
export function startRun(dryRun: boolean, recovery: Partial<Recovery> = {}): void {
  if (!isActive(useRun.getState())) finished = run(dryRun, recovery);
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
