import { Database, File, FlaskConical, Globe } from "lucide-react";
import type { ReactNode } from "react";
import type { DryPass, PlannedRequests, PlannedWrite } from "../bridge/contract";
import { labelOf } from "../catalogue/store";
import { RequestView } from "../data/Requests";
import { findStep } from "../document/pipeline";
import { useDocument } from "../document/store";
import { Fold, Notice, Prose } from "../widgets/surfaces";
import { capitalised, counted, formatCount } from "../widgets/words";
import { withButtonNames } from "./recovery";

const ICONS = { file: File, database: Database, api: Globe, sandbox: FlaskConical };
const SHOWN_REASONS = 3;
const TROUBLE_WORDS = { failed: "would fail", rejected: "would be rejected", in_doubt: "would stay in doubt" };

function StepName({ id }: { id: string }): ReactNode {
  const step = useDocument((state) => findStep(state.pipeline, id));
  return step ? labelOf(step) : id;
}

function Requests({ planned }: { planned: PlannedRequests }): ReactNode {
  const { method, is_delete: isDelete, requests, records, examples } = planned;
  const what = isDelete ? `delete ${counted(records, "record")}` : `with ${counted(records, "record")}`;
  return (
    <div data-tone={isDelete ? "error" : undefined} className="planned-requests">
      <Fold title={`${counted(requests, `${method} request`)} ${isDelete ? "to " : ""}${what}`} remark="Examples">
        {examples.map((request, index) => (
          <RequestView key={index} request={request} />
        ))}
      </Fold>
    </div>
  );
}

function Write({
  write: { step, kind, place, action, records, deletes, requests },
}: {
  write: PlannedWrite;
}): ReactNode {
  const folder = useDocument((state) => state.folder);
  const Icon = ICONS[kind];
  const isInFolder = place.startsWith(folder) && /[/\\]/.test(place.charAt(folder.length));
  return (
    <section className="card planned-write" data-kind={kind}>
      <Icon aria-label={kind} />
      <strong title={place}>
        {kind === "sandbox" ? "The sandbox" : isInFolder ? place.slice(folder.length + 1) : place}
      </strong>
      <span>{counted(records, "record")}</span>
      <p className="muted">
        <StepName id={step} />
        {kind === "api" || kind === "sandbox" ? (
          requests.length === 0 && " has nothing to send"
        ) : (
          <Prose text={`: ${action}`} />
        )}
      </p>
      {deletes > 0 && <p className="deletes">{`Of these, ${formatCount(deletes)} delete a row.`}</p>}
      {requests.map((planned) => (
        <Requests key={`${planned.method} ${planned.is_delete}`} planned={planned} />
      ))}
    </section>
  );
}

function Troubles({ pass: { report, records } }: { pass: DryPass }): ReactNode {
  const counts = Object.entries(report.steps).flatMap(([step, own]) =>
    Object.entries(TROUBLE_WORDS).map(([outcome, words]) => ({ step, outcome, words, count: own?.outcomes[outcome] })),
  );
  const troubled = counts.filter(({ count }) => count);
  if (troubled.length === 0) return report.failure ? null : <Notice tone="ready">No record fails on the way.</Notice>;
  return troubled.map(({ step, outcome, words, count = 0 }) => (
    <Notice key={`${step} ${outcome}`} tone={outcome === "failed" ? "error" : "warning"}>
      <strong>
        {counted(count, "record")} {words} at <StepName id={step} />
      </strong>
      {records
        .filter((record) => record.step === step && record.outcome === outcome)
        .slice(0, SHOWN_REASONS)
        .map(({ record_id: id, reason }, index) => (
          <p key={index}>
            Record {id}: <Prose text={reason} />
          </p>
        ))}
      {count > SHOWN_REASONS && <p className="muted">And {formatCount(count - SHOWN_REASONS)} more.</p>}
    </Notice>
  ));
}

function Stop({ pass: { report, is_whole: isWhole } }: { pass: DryPass }): ReactNode {
  if (!report.failure) return null;
  const { step, record_id: id, reason, resolution } = report.failure;
  return (
    <Notice tone="error">
      <strong>
        The run would stop{id !== null && ` at record ${id}`}
        {step !== null && " in "}
        {step !== null && <StepName id={step} />}:
      </strong>{" "}
      <Prose text={reason} />. {resolution && <Prose text={withButtonNames(resolution)} />}
      <p className="muted">
        Requests before that are sent, and no file or table is changed.{" "}
        {isWhole ? "The figures below are of all the input, as if it went on." : "The figures below end there."}
      </p>
    </Notice>
  );
}

/** What a run would write where, and what would fail. */
export function Outlook({ pass }: { pass: DryPass }): ReactNode {
  const { report, writes, missing_secrets: missing } = pass;
  const isLive = ({ kind }: PlannedWrite): number => Number(kind === "api" || kind === "database");
  return (
    <div className="stack snug outlook">
      <Stop pass={pass} />
      {missing.length > 0 && (
        <Notice tone="error">
          <Prose text={`In ${report.environment}, no value is set for the secret \`${missing.join("`, `")}\`.`} />
        </Notice>
      )}
      {writes.length === 0 && <p className="muted">No step writes anything.</p>}
      {writes
        .toSorted((a, b) => isLive(b) - isLive(a))
        .map((write, index) => (
          <Write key={index} write={write} />
        ))}
      <Troubles pass={pass} />
      {report.notices.map((notice, index) => (
        <Notice key={index} tone="info">
          <Prose text={capitalised(withButtonNames(notice))} />
        </Notice>
      ))}
      {writes.some(isLive) && <p className="help">What an API or a database itself refuses shows only in the run.</p>}
    </div>
  );
}
