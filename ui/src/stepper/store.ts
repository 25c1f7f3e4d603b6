import { create } from "zustand";
import { showTab, usePanel } from "../app/panel";
import { bridge, messageOf } from "../bridge/bridge";
import type { Failure, RunSummary } from "../bridge/contract";
import { latestOnly } from "../bridge/latest";
import { sourcesOf } from "../catalogue/store";
import { graph } from "../document/actions";
import { findStep } from "../document/pipeline";
import { currentDraft, onDraftChange, select, stateKey, useDocument } from "../document/store";
import { chooseRecord } from "../preview/records";
import { DEBOUNCE_MS } from "../preview/store";
import { journeyOf, type RecordRef, type Visit } from "./journey";

interface StepperState {
  record: RecordRef;
  /** The run that the record is from. Its parameters apply, and no pinned sample does. */
  run: RunSummary | null;
  /** Every record that bears on this one is read, however long that takes. */
  inFull: boolean;
  /** Null while the stepper is out of sight. */
  journey: Visit[] | null;
  /** The journey on screen is not yet that of `record` through the pipeline on screen. */
  reading: boolean;
  failure: Failure | null;
  error: string | null;
}

const NO_JOURNEY = { journey: null, reading: false, failure: null, error: null };

export const useStepper = create<StepperState>(() => ({
  record: { source: "", id: 1 },
  run: null,
  inFull: false,
  ...NO_JOURNEY,
}));

const ask = latestOnly<Pick<StepperState, "journey" | "failure">>(
  (found) => useStepper.setState({ ...NO_JOURNEY, ...found }),
  (error) => useStepper.setState({ ...NO_JOURNEY, error: messageOf(error) }),
  DEBOUNCE_MS,
);

/** Reading in full is asked for each time, as it can take long and ask an API about every record. */
export function refreshJourney(inFull = false): void {
  const { pipeline } = useDocument.getState();
  const sources = sourcesOf(pipeline);
  const { record: wanted, run } = useStepper.getState();
  const source = sources.includes(wanted.source) ? wanted.source : sources[0];
  if (usePanel.getState().tab !== "record" || source === undefined) {
    ask(null);
    useStepper.setState(NO_JOURNEY);
    return;
  }
  const record = { source, id: wanted.id };
  useStepper.setState({ record, inFull, reading: true });
  ask(async (signal) => {
    const draft = { ...currentDraft(), ...(run && { params: run.call.params }) };
    const trail = await bridge.follow(draft, { ...record, in_full: inFull, is_of_run: run !== null }, signal);
    return { journey: journeyOf(trail, graph.wires(pipeline)), failure: trail.failure };
  });
}

/** Goes to another record, and keeps to the parameters in use. */
export function turnTo({ source, id }: RecordRef): void {
  useStepper.setState({ record: { source, id } });
  chooseRecord({ source, id });
  refreshJourney();
}

/** Opens the stepper on a record. One from a run is read with that run's parameters, and shown at `step`. */
export function follow(record: RecordRef, { run, step }: { run?: RunSummary; step?: string | null } = {}): void {
  useStepper.setState({ run: run ?? null });
  if (step && findStep(useDocument.getState().pipeline, step)) select([step]);
  showTab("record");
  turnTo(record);
}

export function keepJourneyFresh(): void {
  useDocument.subscribe((now, before) => {
    if (now.opened !== before.opened) useStepper.setState(useStepper.getInitialState());
    else if (stateKey(now) !== stateKey(before)) useStepper.setState({ run: null });
  });
  onDraftChange(() => refreshJourney());
  usePanel.subscribe((now, before) => now.tab === before.tab || refreshJourney());
}
