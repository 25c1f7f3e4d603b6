import { ChevronLeft, ChevronRight, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useShallow } from "zustand/react/shallow";
import { asText } from "../document/json";
import { findStep } from "../document/pipeline";
import { useDocument } from "../document/store";
import { paramsInWords } from "../run/counts";
import { IconButton, Input, Select } from "../widgets/controls";
import { follow, refreshJourney, turnTo, useStepper } from "./store";

function SourcePicker({ sources }: { sources: string[] }): ReactNode {
  const record = useStepper((state) => state.record);
  const pipeline = useDocument((state) => state.pipeline);
  const options = sources.map((id) => [id, `of ${asText(findStep(pipeline, id)?.get("name")) || id}`] as const);
  return (
    <Select
      label="Source"
      value={record.source}
      options={options}
      onChange={(source) => turnTo({ ...record, source })}
    />
  );
}

export function RecordPicker({ sources }: { sources: string[] }): ReactNode {
  const [record, run, reading, inFull] = useStepper(
    useShallow((state) => [state.record, state.run, state.reading, state.inFull] as const),
  );
  const [cleared, setCleared] = useState(false);
  const goTo = (id: number): void => turnTo({ ...record, id });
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
      {sources.length > 1 && <SourcePicker sources={sources} />}
      {run && paramsInWords(run) !== "" && (
        <span className="row as-in-run">
          <span className="clip">
            As in run {run.id}: <code>{paramsInWords(run)}</code>
          </span>
          <IconButton icon={X} label="Use the pipeline’s own parameters" onClick={() => follow(record)} />
        </span>
      )}
      {reading && (
        <span className="row refreshing muted" role="status">
          Reading…
          {inFull && (
            <button className="link" onClick={() => refreshJourney()}>
              Stop
            </button>
          )}
        </span>
      )}
      <span className="muted trailing stepper-keys">
        <kbd>↑</kbd> <kbd>↓</kbd> steps <kbd>←</kbd> <kbd>→</kbd> records
      </span>
    </div>
  );
}
