import { Columns2, Send } from "lucide-react";
import { type ReactNode, useState } from "react";
import { editing } from "../../bridge/editing";
import { useSteadyAnswer } from "../../bridge/useSteadyAnswer";
import { NO_RESULT, ResultLine } from "../../code/LiveResult";
import { RequestView } from "../../data/Requests";
import { asObject, asText } from "../../document/json";
import { type Step, typeOf } from "../../document/pipeline";
import { currentDraft } from "../../document/store";
import { toggleWide, useWide } from "../../inspector/wide";
import { cellAt } from "../../preview/cells";
import { useChosenRecord } from "../../preview/records";
import { DEBOUNCE_MS, usePreview } from "../../preview/store";
import { Prose } from "../../widgets/surfaces";
import { sentence } from "../../widgets/words";
import { BelowSettings, useSurroundings } from "../scope";
import { isBatched, WRITER } from "./bodies";
import { CurlPaste } from "./CurlPaste";
import { type Offered, SendOne } from "./SendOne";

const SOURCE = "read_http";

export const makesRequests = (step: Step): boolean => [WRITER, SOURCE, "http_request"].includes(typeOf(step));

/** The form of a step that calls an API, with the request that it makes of the chosen record. */
export function RequestBuilder({ id, step, children }: { id: string; step: Step; children: ReactNode }): ReactNode {
  const isWide = useWide();
  const record = useChosenRecord(id, "input", { whole: true });
  const isStale = usePreview((state) => state.refreshing);
  const problems = usePreview((state) => state.preview?.check.problems.length);
  const around = useSurroundings();
  const {
    answer: request,
    error,
    isPending,
  } = useSteadyAnswer(
    record ? JSON.stringify([asText(step), around, problems, record]) : null,
    async () => record && editing.showRequest(currentDraft(), id, record),
    DEBOUNCE_MS,
  );
  const [offered, setOffered] = useState<Offered>();
  if (typeOf(step) === SOURCE) {
    return (
      <>
        <CurlPaste id={id} beside={null} />
        {children}
      </>
    );
  }

  const isWriter = typeOf(step) === WRITER;
  const operation = (record && cellAt(record.fields, "_deleted") === true) || !step.has("upsert") ? "delete" : "upsert";
  const rendered = (
    <section className="rendered-request stack snug" aria-label="Rendered request" aria-busy={isPending}>
      <div className="row spread">
        <h3>{record ? `Request for record ${record.id}` : "Request"}</h3>
        {isWriter && (
          <button
            className="button"
            disabled={!request || isStale || isPending}
            onClick={() => record && setOffered({ draft: currentDraft(), step: id, record })}
          >
            <Send /> Send this one…
          </button>
        )}
      </div>
      <div className="excerpt">
        {request ? (
          <RequestView request={request} />
        ) : (
          <p className="help">
            <Prose
              text={
                error
                  ? `No request yet. ${sentence(error)}`
                  : "Once a record reaches this step, its request shows here."
              }
            />
          </p>
        )}
      </div>
      {request && isBatched(asObject(step.get(operation))) && (
        <p className="help">This is the record alone. Data shows the batches of a run.</p>
      )}
    </section>
  );
  const url = (
    <div className="attached-result" title={request?.url}>
      {request && record ? (
        <ResultLine of={`Record ${record.id}`}>{request.url.replace(/^\w+:\/\/[^/]+/, "")}</ResultLine>
      ) : (
        NO_RESULT
      )}
    </div>
  );
  const narrow = isWriter ? { [`${operation}/url`]: url, [operation]: rendered } : { url, select: rendered };
  const widen = !isWide && (
    <button className="add-button" onClick={toggleWide}>
      <Columns2 /> Side by side
    </button>
  );
  return (
    <div className="request-builder" data-wide={isWide}>
      <div className="stack">
        <CurlPaste id={id} beside={widen} />
        <BelowSettings value={isWide ? {} : narrow}>{children}</BelowSettings>
      </div>
      {isWide && rendered}
      {offered && <SendOne offered={offered} onClose={() => setOffered(undefined)} />}
    </div>
  );
}
