import { ChevronLeft, ChevronRight, Footprints } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import { useShallow } from "zustand/react/shallow";
import { StepIcon } from "../catalogue/StepIcon";
import { labelOf, stepInfo } from "../catalogue/store";
import { findStep, MAIN, typeOf } from "../document/pipeline";
import { select, selectedStep, useDocument } from "../document/store";
import { IconButton, Input, Select } from "../widgets/controls";
import { Hint } from "../widgets/surfaces";
import { summaryOf, type Visit } from "./journey";
import { follow, sourcesOf, useStepper } from "./store";
import { VisitDetail } from "./VisitDetail";

function VisitRow({ visit, current }: { visit: Visit; current: boolean }): ReactNode {
  const step = useDocument((state) => findStep(state.pipeline, visit.step));
  if (!step) return null;
  return (
    <button className="list-row visit" aria-current={current} onClick={() => select([visit.step])}>
      <StepIcon info={stepInfo(typeOf(step))} />
      <span className="clip">{labelOf(step)}</span>
      <span className="clip outcome" data-diverted={visit.departures.some(({ port }) => port !== MAIN)}>
        {summaryOf(visit)}
      </span>
    </button>
  );
}

function RecordPicker({ sources }: { sources: string[] }): ReactNode {
  const record = useStepper((state) => state.record);
  const [cleared, setCleared] = useState(false);
  const goTo = (id: number): void => follow({ ...record, id });
  return (
    <div className="panel-bar">
      <strong>Record</strong>
      <div className="record-picker">
        <IconButton
          icon={ChevronLeft}
          label="Previous record"
          disabled={record.id <= 1}
          onClick={() => goTo(record.id - 1)}
        />
        <Input
          label="Record number"
          inputMode="numeric"
          value={cleared ? "" : String(record.id)}
          onBlur={() => setCleared(false)}
          onChange={(text) => {
            setCleared(text === "");
            if (/^[1-9]\d{0,14}$/.test(text)) goTo(Number(text));
          }}
        />
        <IconButton icon={ChevronRight} label="Next record" onClick={() => goTo(record.id + 1)} />
      </div>
      {sources.length > 1 && (
        <Select
          label="Source"
          value={record.source}
          options={sources.map((source) => [source, `of ${source}`] as const)}
          onChange={(source) => follow({ ...record, source })}
        />
      )}
      <span className="muted trailing">
        <kbd>↑</kbd> <kbd>↓</kbd> steps <kbd>←</kbd> <kbd>→</kbd> records
      </span>
    </div>
  );
}

/** So that the arrow keys work as soon as the stepper is shown. */
const takeFocus = (element: HTMLElement | null): void => element?.focus();

export function Stepper(): ReactNode {
  const { record, journey, error } = useStepper();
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
  const onKeyDown = (event: KeyboardEvent): void => {
    const next = visits[at + (event.key === "ArrowDown" ? 1 : -1)];
    if (event.key === "ArrowLeft") follow({ ...record, id: Math.max(1, record.id - 1) });
    else if (event.key === "ArrowRight") follow({ ...record, id: record.id + 1 });
    else if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
    else if (next) select([next.step]);
    event.preventDefault();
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
        onKeyDown={onKeyDown}
      >
        {current ? (
          <>
            <div className="scroll">
              {visits.map((visit) => (
                <VisitRow key={visit.step} visit={visit} current={visit === current} />
              ))}
            </div>
            <VisitDetail visit={current} />
          </>
        ) : (
          <Hint
            icon={Footprints}
            title={journey || error ? `No record ${record.id}` : `Looking for record ${record.id}`}
          >
            {error ?? (journey ? "The source ends before it, or has a problem to fix first." : "Reading the source.")}
          </Hint>
        )}
      </div>
    </>
  );
}
