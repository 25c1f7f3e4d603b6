import { create } from "zustand";
import { showTab, usePanel } from "../app/panel";
import { bridge, messageOf } from "../bridge/bridge";
import { latestOnly } from "../bridge/latest";
import { isSource } from "../catalogue/store";
import { graph } from "../document/actions";
import { idOf, type Pipeline, stepsOf, typeOf } from "../document/pipeline";
import { currentDraft, onDraftChange, useDocument } from "../document/store";
import { DEBOUNCE_MS } from "../preview/store";
import { journeyOf, type RecordRef, type Visit } from "./journey";

interface StepperState {
  record: RecordRef;
  /** Null while the stepper is out of sight. */
  journey: Visit[] | null;
  error: string | null;
}

export const useStepper = create<StepperState>(() => ({ record: { source: "", id: 1 }, journey: null, error: null }));

export const sourcesOf = (pipeline: Pipeline): string[] =>
  stepsOf(pipeline)
    .filter((step) => isSource(typeOf(step)))
    .map(idOf);

const ask = latestOnly<Visit[]>(
  (journey) => useStepper.setState({ journey, error: null }),
  (error) => useStepper.setState({ journey: null, error: messageOf(error) }),
  DEBOUNCE_MS,
);

function refresh(): void {
  const { pipeline } = useDocument.getState();
  const sources = sourcesOf(pipeline);
  const wanted = useStepper.getState().record;
  const source = sources.includes(wanted.source) ? wanted.source : sources[0];
  if (usePanel.getState().tab !== "record" || source === undefined) {
    ask(null);
    useStepper.setState({ journey: null, error: null });
    return;
  }
  const record = { source, id: wanted.id };
  useStepper.setState({ record });
  ask(async (signal) => {
    const preview = await bridge.preview(currentDraft(), { limit: 50, record: record.id }, signal);
    return journeyOf(record, preview, stepsOf(pipeline).map(idOf), graph.mainWires(pipeline));
  });
}

export function follow({ source, id }: RecordRef): void {
  useStepper.setState({ record: { source, id } });
  showTab("record");
  refresh();
}

export function keepJourneyFresh(): void {
  useDocument.subscribe(
    (now, before) => now.opened === before.opened || useStepper.setState(useStepper.getInitialState()),
  );
  onDraftChange(refresh);
  usePanel.subscribe((now, before) => now.tab === before.tab || refresh());
}
