import { Footprints, TriangleAlert } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef } from "react";
import { useShallow } from "zustand/react/shallow";
import { StepIcon } from "../catalogue/StepIcon";
import { labelOf, sourcesOf, stepInfo } from "../catalogue/store";
import { findStep, typeOf } from "../document/pipeline";
import { select, selectedStep, useDocument } from "../document/store";
import { Hint, Prose } from "../widgets/surfaces";
import { formatCount, sentence } from "../widgets/words";
import { isDiverted, summaryOf, type Visit } from "./journey";
import { RecordPicker } from "./RecordPicker";
import { turnTo, useStepper } from "./store";
import { VisitDetail } from "./VisitDetail";

function VisitRow({ visit, current }: { visit: Visit; current: boolean }): ReactNode {
  const step = useDocument((state) => findStep(state.pipeline, visit.step));
  const row = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (current) row.current?.scrollIntoView({ block: "nearest" });
  }, [current]);
  if (!step) return null;
  return (
    <button
      ref={row}
      className="list-row visit"
      tabIndex={-1}
      aria-current={current}
      onClick={() => select([visit.step])}
    >
      <StepIcon info={stepInfo(typeOf(step))} />
      <span className="clip">{labelOf(step)}</span>
      <span className="clip outcome" data-diverted={visit.departures.some((left) => isDiverted(visit, left))}>
        {summaryOf(visit)}
      </span>
      {visit.is_unsure && <TriangleAlert className="unsure" aria-label="A run may do otherwise" />}
    </button>
  );
}

function NoJourney(): ReactNode {
  const { record, reading, failure, error } = useStepper();
  const why = error ?? failure?.reason ?? "The source ends before it, or has a problem to fix first";
  return (
    <Hint icon={Footprints} title={`${reading ? "Looking for" : "No"} record ${formatCount(record.id)}`}>
      <Prose text={reading ? "Reading the source." : sentence(why)} />
    </Hint>
  );
}

/** So that the arrow keys work as soon as the stepper is shown. */
const takeFocus = (element: HTMLElement | null): void => element?.focus();

export function Stepper(): ReactNode {
  const { record, journey, reading } = useStepper();
  const sources = useDocument(useShallow((state) => sourcesOf(state.pipeline)));
  const selected = useDocument(selectedStep);
  if (sources.length === 0) {
    return (
      <Hint icon={Footprints} title="Follow one record from source to writer">
        Add a step that reads records. Then this shows what each step does to any one of them.
      </Hint>
    );
  }

  const visits = journey ?? [];
  const found = visits.findIndex((visit) => visit.step === selected);
  const at = found < 0 ? visits.length - 1 : found;
  const current = visits[at];
  const goTo = (visit: Visit | undefined): void => visit && select([visit.step]);
  const moves: Record<string, () => void> = {
    ArrowLeft: () => turnTo({ ...record, id: Math.max(1, record.id - 1) }),
    ArrowRight: () => turnTo({ ...record, id: record.id + 1 }),
    ArrowUp: () => goTo(visits[at - 1]),
    ArrowDown: () => goTo(visits[at + 1]),
    Home: () => goTo(visits[0]),
    End: () => goTo(visits.at(-1)),
  };
  const onKeyDown = (event: KeyboardEvent<HTMLElement>): void => {
    const move = moves[event.key];
    if (!move) return;
    event.preventDefault();
    // What has the focus may be gone after the move.
    event.currentTarget.focus();
    move();
  };

  return (
    <>
      <RecordPicker sources={sources} />
      <div
        className="master-detail wide journey"
        ref={takeFocus}
        tabIndex={0}
        role="group"
        aria-label="Journey"
        data-reading={reading}
        onKeyDown={onKeyDown}
      >
        {current ? (
          <>
            <div className="scroll">
              {visits.map((visit) => (
                <VisitRow key={visit.step} visit={visit} current={visit === current} />
              ))}
            </div>
            <VisitDetail key={current.step} visit={current} />
          </>
        ) : (
          <NoJourney />
        )}
      </div>
    </>
  );
}
