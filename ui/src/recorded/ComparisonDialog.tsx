import { type ReactNode, useState } from "react";
import { bridge } from "../bridge/bridge";
import type { Changes, Impact, Progress, VersionRun } from "../bridge/contract";
import { useAnswer } from "../bridge/useAnswer";
import { currentDraft } from "../document/store";
import { recordsRead } from "../run/counts";
import { scrolledByKeys } from "../widgets/focus";
import { Modal, Notice, Prose } from "../widgets/surfaces";
import { counted, formatCount, sentence } from "../widgets/words";
import { DifferenceTable } from "./DifferenceTable";

const MOST_LISTED_FIELDS = 12;

function Stream({ title, changes }: { title: string; changes: Changes }): ReactNode {
  const { old, changed, added, removed, is_reordered, fields, examples } = changes;
  const counts = Object.entries({ changed, added, removed }).filter(([, count]) => count > 0);
  const listed = fields.slice(0, MOST_LISTED_FIELDS).map(({ path, count }) => `\`${path}\` (${formatCount(count)})`);
  return (
    <div className="stack snug" role="group" aria-label={title}>
      <div className="row wrap">
        <strong>{title}</strong>
        <span className="muted">
          {old !== changes.new && `${formatCount(old)} → `}
          {formatCount(changes.new)}
          {counts.length === 0 && (is_reordered ? ", the same in another order" : ", unchanged")}
        </span>
        {counts.map(([kind, count]) => (
          <span key={kind} className="change-count" data-kind={kind}>
            {formatCount(count)} {kind}
          </span>
        ))}
      </div>
      {fields.length > 0 && (
        <p className="muted">
          <Prose text={`By field: ${listed.join(", ")}${fields.length > listed.length ? " and more" : ""}`} />
        </p>
      )}
      {examples.length > 0 && <DifferenceTable differences={examples} sides={["Saved", "On screen"]} />}
    </div>
  );
}

function Troubles({ version, run: { failing, failure } }: { version: string; run: VersionRun }): ReactNode {
  return (
    <>
      {failure && (
        <Notice tone="error">
          <Prose text={sentence(`${version} ended early, so not everything was compared: ${failure.reason}`)} />
        </Notice>
      )}
      {failing.map(({ step, count, record, reason, stops_run }) => {
        const first = `${stops_run ? "A run would stop at" : "The first is"} record ${record}: ${reason}`;
        return (
          <Notice key={step} tone={stops_run ? "error" : "warning"}>
            <Prose text={sentence(`${version} fails for ${counted(count, "record")} at \`${step}\`. ${first}`)} />
          </Notice>
        );
      })}
    </>
  );
}

function Report({ comparison }: { comparison: Impact }): ReactNode {
  const read = counted(comparison.new.records_read, "record");
  return (
    <>
      {comparison.is_same ? (
        <Notice tone="ready">Your edits change nothing for the {read} read.</Notice>
      ) : (
        <p>The pipeline on screen read {read}. The tables show the first few differences of each kind.</p>
      )}
      {comparison.notes.map((note) => (
        <Notice key={note} tone="info">
          <Prose text={note} />
        </Notice>
      ))}
      <Troubles version="The saved file" run={comparison.old} />
      <Troubles version="The pipeline on screen" run={comparison.new} />
      {comparison.ends.map(({ step, records, requests }) => (
        <section key={step} className="stack" aria-label={step}>
          <h3>{step}</h3>
          {requests.old + requests.new > 0 && <Stream title="Requests" changes={requests} />}
          <Stream title="Records" changes={records} />
        </section>
      ))}
    </>
  );
}

export function ComparisonDialog({ close }: { close: () => void }): ReactNode {
  const [[isNew, progress], setProgress] = useState<[boolean, Progress | null]>([false, null]);
  const { answer, error } = useAnswer("once", (signal) => bridge.compareWithSaved(currentDraft(), setProgress, signal));
  const isBusy = !answer && error === undefined;
  return (
    <Modal title="What your edits change" onClose={close}>
      <div className="scroll stack impact" {...(answer && scrolledByKeys("Comparison"))}>
        {isBusy && (
          <p role="status">
            Going through all of the input with {isNew ? "the pipeline on screen" : "the saved file"}:{" "}
            {counted(recordsRead(progress), "record")} so far.
          </p>
        )}
        {error !== undefined && (
          <Notice tone="error">
            <Prose text={sentence(error)} />
          </Notice>
        )}
        {answer && <Report comparison={answer} />}
      </div>
      <footer>
        <span className="help grow">Nothing is written or sent.</span>
        <button className="button" autoFocus onClick={close}>
          {isBusy ? "Cancel" : "Close"}
        </button>
      </footer>
    </Modal>
  );
}
