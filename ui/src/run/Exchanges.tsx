import { type ReactNode, useState } from "react";
import type { KeptExchange, Traffic } from "../bridge/contract";
import { StepLink } from "../catalogue/StepLink";
import { RequestView, withoutOrigin } from "../data/Requests";
import { scrolledByKeys } from "../widgets/focus";
import { counted, formatCount } from "../widgets/words";
import { duration } from "./counts";
import { PAGE_SIZE, PagedList } from "./PagedList";

const isSuccess = ({ status }: KeptExchange): boolean => status !== null && status >= 200 && status < 300;

const Status = ({ exchange }: { exchange: KeptExchange }): ReactNode => (
  <span className="badge" data-tone={isSuccess(exchange) ? "ready" : "error"}>
    {exchange.status ?? "No answer"}
  </span>
);

function Detail({ exchange }: { exchange: KeptExchange }): ReactNode {
  const { step, request, is_cut: isCut, records, response, milliseconds } = exchange;
  return (
    <div className="scroll padded stack snug trouble">
      <div className="row spread">
        <StepLink id={step} />
        <span className="muted">
          {records > 0 && `${counted(records, "record")}, `}
          {duration(milliseconds / 1000)}
        </span>
      </div>
      <section aria-label="Request">
        <RequestView request={request} />
        {isCut && <p className="help">The body was longer. Its first 8 KiB are kept.</p>}
      </section>
      <section aria-label="Response">
        <h3>
          Response <Status exchange={exchange} />
        </h3>
        {response === "" ? (
          <p className="muted">It had no body.</p>
        ) : (
          <pre className="excerpt" {...scrolledByKeys("Body of the response")}>
            {response}
          </pre>
        )}
      </section>
    </div>
  );
}

/** The requests of a run, each with its answer. */
export function Exchanges({ traffic: { total, first } }: { traffic: Traffic }): ReactNode {
  const [skip, setSkip] = useState(0);
  return (
    <PagedList
      page={first.slice(skip, skip + PAGE_SIZE)}
      skip={skip}
      hasMore={skip + PAGE_SIZE < first.length}
      extent={first.length < total ? `the first ${formatCount(first.length)}` : formatCount(total)}
      onTurn={setSkip}
      row={(exchange, place) => (
        <>
          <span className="ordinal">{place + 1}</span>
          <span className="method mono">{exchange.request.method}</span>
          <span className="clip grow mono">{withoutOrigin(exchange.request.url)}</span>
          <Status exchange={exchange} />
        </>
      )}
      detail={(exchange) => <Detail exchange={exchange} />}
    />
  );
}
