import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { bridge } from "../bridge/bridge";
import type { RunSummary, Trouble } from "../bridge/contract";
import { useAnswer } from "../bridge/useAnswer";
import { StepLink } from "../catalogue/StepLink";
import { SHOWN_TEXT } from "../data/Requests";
import { currentDraft } from "../document/store";
import { follow } from "../stepper/store";
import { IconButton } from "../widgets/controls";
import { Notice, Prose } from "../widgets/surfaces";
import { capitalised, clipped, formatCount, humanised, sentence } from "../widgets/words";
import { withButtonNames } from "./recovery";

const PAGE_SIZE = 50;

const toneOf = ({ outcome }: Trouble): "error" | "warning" => (outcome === "failed" ? "error" : "warning");

/** The reason without the request that it starts with, which would fill the row. */
const gistOf = ({ reason }: Trouble): string =>
  capitalised(reason.replace(/^[A-Z]+ https?:\S+ (was answered with )?/, "").replaceAll("`", ""));

function Detail({ trouble }: { trouble: Trouble }): ReactNode {
  const { step, source, record_id: id, reason, resolution, record, request, response } = trouble;
  return (
    <div className="scroll padded stack snug trouble">
      <div className="row spread">
        <StepLink id={step} />
        <button className="link" onClick={() => follow({ source, id })}>
          Follow record {id}
        </button>
      </div>
      <Notice tone={toneOf(trouble)}>
        <Prose text={sentence(reason)} />
        {resolution && (
          <p className="muted">
            <Prose text={withButtonNames(resolution)} />
          </p>
        )}
      </Notice>
      {Object.entries({ Record: record, Request: request, Response: response }).map(
        ([title, text]) =>
          text && (
            <section key={title} aria-label={title}>
              <h3>{title}</h3>
              <pre className="excerpt">{clipped(text, SHOWN_TEXT)}</pre>
            </section>
          ),
      )}
    </div>
  );
}

/** The records of a run that failed, were rejected or are in doubt, a page at a time. */
export function Troubles({ run }: { run: RunSummary }): ReactNode {
  const [{ skip, chosen }, setPlace] = useState({ skip: 0, chosen: 0 });
  const { answer: page = [], error } = useAnswer(`${run.id} ${skip}`, () =>
    bridge.troubles(currentDraft(), run.id, skip, PAGE_SIZE),
  );
  const end = Math.min(skip + PAGE_SIZE, run.troubles);
  const turn = (by: number) => (): void => setPlace({ skip: skip + by, chosen: 0 });
  if (error) return <Notice tone="error">{error}</Notice>;
  return (
    <div className="master-detail">
      <div className="list-pane">
        <div className="scroll trouble-list">
          {page.map((trouble, index) => (
            <button
              key={skip + index}
              className="list-row"
              aria-current={index === chosen}
              onClick={() => setPlace({ skip, chosen: index })}
            >
              <strong>{trouble.record_id}</strong>
              <span className="clip grow muted">{gistOf(trouble)}</span>
              <span className="badge" data-tone={toneOf(trouble)}>
                {humanised(trouble.outcome)}
              </span>
            </button>
          ))}
        </div>
        {run.troubles > PAGE_SIZE && (
          <footer className="row spread">
            <IconButton icon={ChevronLeft} label="Previous page" disabled={skip === 0} onClick={turn(-PAGE_SIZE)} />
            <span className="muted">{`${formatCount(skip + 1)}–${formatCount(end)} of ${formatCount(run.troubles)}`}</span>
            <IconButton
              icon={ChevronRight}
              label="Next page"
              disabled={end === run.troubles}
              onClick={turn(PAGE_SIZE)}
            />
          </footer>
        )}
      </div>
      {page[chosen] && <Detail trouble={page[chosen]} />}
    </div>
  );
}
