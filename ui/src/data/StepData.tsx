import { CircleAlert, Hourglass, Inbox, MousePointerClick } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { showRecordsAt, usePanel } from "../app/panel";
import type { Note, Preview } from "../bridge/contract";
import { StepLink } from "../catalogue/StepLink";
import { stepInfo } from "../catalogue/store";
import { asText } from "../document/json";
import { findStep, MAIN, type Step, typeOf } from "../document/pipeline";
import { selectedStep, useDocument } from "../document/store";
import { SAMPLE_SIZES, setSampleSize, usePreview } from "../preview/store";
import { problemOf } from "../problems/problems";
import { follow } from "../stepper/store";
import { Select } from "../widgets/controls";
import { Hint, Notice, Prose } from "../widgets/surfaces";
import { capitalised, formatCount, sentence } from "../widgets/words";
import { Grid } from "./Grid";
import { NoteView } from "./NoteView";
import { Requests } from "./Requests";
import { type View, viewsOf } from "./views";

function whyNoSample(preview: Preview, id: string, step: Step): string {
  const execution = asText(step.get("execution"));
  if (execution === "disabled") return "This step is disabled.";
  if (execution === "execute_only") return "This step is skipped in previews.";
  const own = preview.check.problems.find((problem) => problem.step === id && problem.severity === "error");
  return own
    ? `${capitalised(own.message)}.`
    : "It waits for an earlier step, or for a problem elsewhere in the pipeline to be fixed.";
}

function NoteOfRecord({ note }: { note: Note }): ReactNode {
  return (
    <div className="record-note">
      <button className="link" title="Follow this record" onClick={() => follow(note)}>
        Record {note.id}
      </button>
      <NoteView note={note} />
    </div>
  );
}

function ViewBody({ view }: { view: View }): ReactNode {
  if ("requests" in view) return <Requests requests={view.requests} />;
  if ("notes" in view) {
    return (
      <div className="scroll padded stack snug">
        {view.notes.map((note, index) =>
          note.kind === "output" ? <NoteView key={index} note={note} /> : <NoteOfRecord key={index} note={note} />,
        )}
      </div>
    );
  }
  if (view.rows.length > 0) return <Grid records={view.rows} />;
  return (
    <Hint icon={Inbox} title="No records here">
      None of the sample comes this way. A larger sample may have some.
    </Hint>
  );
}

function SampleSize(): ReactNode {
  const limit = usePreview((state) => state.limit);
  return (
    <label className="sample-size">
      <span className="muted">Sample</span>
      <Select
        label="Sample size"
        value={String(limit)}
        options={SAMPLE_SIZES.map((size) => [String(size), `First ${formatCount(size)} records`] as const)}
        onChange={(size) => setSampleSize(Number(size))}
      />
    </label>
  );
}

function Sample({ preview, id, step }: { preview: Preview; id: string; step: Step }): ReactNode {
  const family = stepInfo(typeOf(step))?.family;
  const views = useMemo(() => viewsOf(preview, id, family), [preview, id, family]);
  const wanted = usePanel(({ outlet }) => (outlet?.step === id ? outlet.port : MAIN));
  const view = views.find(({ key }) => key === wanted) ?? views.find(({ key }) => key === MAIN) ?? views[0];
  const sample = preview.steps[id];
  return (
    <>
      <div className="panel-bar">
        <StepLink id={id} />
        <div className="chips" role="tablist" aria-label="Ports">
          {views.map(({ key, title, count }) => (
            <button
              key={key}
              role="tab"
              aria-selected={key === view?.key}
              onClick={() => showRecordsAt({ step: id, port: key })}
            >
              {title} <span className="count">{formatCount(count)}</span>
            </button>
          ))}
        </div>
        <SampleSize />
      </div>
      {sample?.failure && (
        <Notice tone="error">
          A run would stop here. <Prose text={sentence(problemOf(sample.failure).message)} />
        </Notice>
      )}
      {sample?.rests_on_sample && (
        <Notice tone="info">
          This rests on the sample. A run takes in every record, so its order, totals and matches can differ.
        </Notice>
      )}
      {!sample && view && (
        <Notice tone="info">
          No output yet, so this is the input. <Prose text={whyNoSample(preview, id, step)} />
        </Notice>
      )}
      {view ? (
        <ViewBody key={`${id} ${view.key}`} view={view} />
      ) : (
        <Hint icon={Hourglass} title="No records yet">
          <Prose text={whyNoSample(preview, id, step)} />
        </Hint>
      )}
    </>
  );
}

export function StepData(): ReactNode {
  const id = useDocument(selectedStep);
  const step = useDocument((state) => findStep(state.pipeline, id ?? ""));
  const preview = usePreview((state) => state.preview);
  const error = usePreview((state) => state.error);
  if (error !== null) {
    return (
      <Hint icon={CircleAlert} title="The preview failed">
        {error}
      </Hint>
    );
  }
  if (id === undefined || !step) {
    return (
      <Hint icon={MousePointerClick} title="Select a step to see its records">
        They refresh as you type. A preview only reads: it changes no file, API or database.
      </Hint>
    );
  }
  if (!preview) {
    return (
      <Hint icon={Hourglass} title="Reading the sample">
        The first records will be here in a moment.
      </Hint>
    );
  }
  return <Sample preview={preview} id={id} step={step} />;
}
