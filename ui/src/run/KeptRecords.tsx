import { Archive } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { RunSummary, Trouble } from "../bridge/contract";
import { useAnswer } from "../bridge/useAnswer";
import { StepLink } from "../catalogue/StepLink";
import { CellView } from "../data/CellView";
import { SHOWN_TEXT } from "../data/Requests";
import { flatten } from "../preview/cells";
import { withLabels } from "../problems/labels";
import { follow } from "../stepper/store";
import { fieldsOfJson } from "../sync/compared";
import { Comparison } from "../sync/Comparison";
import { Hint, Notice, Prose } from "../widgets/surfaces";
import { capitalised, clipped, formatCount, humanised, sentence } from "../widgets/words";
import { PAGE_SIZE, PagedList } from "./PagedList";
import { withButtonNames } from "./recovery";

const MOST_TABLED_FIELDS = 500;

const toneOf = ({ outcome }: Trouble): "error" | "warning" => (outcome === "failed" ? "error" : "warning");

/** The reason without the request that it starts with, which would fill the row. */
const gistOf = ({ reason }: Trouble): string =>
  capitalised(reason.replace(/^[A-Z]+ https?:\S+ (was answered with )?/, "").replaceAll("`", ""));

/** A record's fields, or its text if it was cut short or never was one. */
function Kept({ text }: { text: string }): ReactNode {
  const fields = flatten(fieldsOfJson(text));
  if (fields.length === 0 || fields.length > MOST_TABLED_FIELDS) {
    return <pre className="excerpt">{clipped(text, SHOWN_TEXT)}</pre>;
  }
  return (
    <table className="changes">
      <tbody>
        {fields.map(([path, cell], index) => (
          <tr key={index} data-change="same">
            <th className="tight">{clipped(path, 32)}</th>
            <td>
              <CellView cell={cell} length={SHOWN_TEXT} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Detail({ kept, run }: { kept: Trouble; run: RunSummary | undefined }): ReactNode {
  const { step, source, record_id: id, reason, resolution, record, request, response } = kept;
  return (
    <div className="scroll padded stack snug trouble">
      <div className="row spread">
        <StepLink id={step} />
        <button className="link" onClick={() => follow({ source, id }, { run, step })}>
          Follow record {id}
        </button>
      </div>
      {reason !== "" && (
        <Notice tone={toneOf(kept)}>
          <Prose text={sentence(reason)} />
          {resolution && (
            <p className="muted">
              <Prose text={withLabels(withButtonNames(resolution), step)} />
            </p>
          )}
        </Notice>
      )}
      {kept.outcome === "conflict" && <Comparison row={fieldsOfJson(record)} />}
      {Object.entries({ Request: request, Response: response, Record: record }).map(
        ([title, text]) =>
          text && (
            <section key={title} aria-label={title}>
              <h3>{title}</h3>
              {title === "Record" ? <Kept text={text} /> : <pre className="excerpt">{clipped(text, SHOWN_TEXT)}</pre>}
            </section>
          ),
      )}
    </div>
  );
}

interface KeptRecordsProps {
  /** How many the run counted. It may have kept fewer. */
  total: number;
  load: (skip: number, most: number) => Promise<Trouble[]>;
  run: RunSummary | undefined;
}

/** The records behind a count, a page at a time. */
export function KeptRecords({ total, load, run }: KeptRecordsProps): ReactNode {
  const [skip, setSkip] = useState(0);
  const { answer, error } = useAnswer(`${skip} ${total}`, () => load(skip, PAGE_SIZE + 1));
  if (error) return <Notice tone="error">{error}</Notice>;
  if (answer?.length === 0) {
    return (
      <Hint icon={Archive} title="None of these records was kept">
        The last 20 runs that came to an end keep some of the records that went well. Follow a record to see any of
        them.
      </Hint>
    );
  }
  const isLast = answer !== undefined && answer.length <= PAGE_SIZE;
  return (
    <PagedList
      page={answer?.slice(0, PAGE_SIZE) ?? []}
      skip={skip}
      hasMore={answer !== undefined && !isLast}
      extent={formatCount(total) + (isLast && skip + answer.length < total ? ", no more kept" : "")}
      onTurn={setSkip}
      row={(kept) => (
        <>
          <strong>{kept.record_id}</strong>
          <span className="clip grow muted">{gistOf(kept) || kept.record.slice(0, 80)}</span>
          <span className="badge" data-tone={kept.reason === "" ? undefined : toneOf(kept)}>
            {humanised(kept.outcome)}
          </span>
        </>
      )}
      detail={(kept) => <Detail kept={kept} run={run} />}
    />
  );
}
