import { ArrowRight } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { CellView } from "../data/CellView";
import { NoteView } from "../data/NoteView";
import { asText } from "../document/json";
import { ERRORS, findStep, MAIN } from "../document/pipeline";
import { useDocument } from "../document/store";
import { Notice, Prose } from "../widgets/surfaces";
import { diffFields, type FieldChange } from "./diff";
import type { Departure, Visit } from "./journey";

const SHOWN_LENGTH = 2000;

/** The changed fields come first, because they are what the step did. */
function Changes({ changes }: { changes: FieldChange[] }): ReactNode {
  const ordered = changes.toSorted((a, b) => Number(a.change === "same") - Number(b.change === "same"));
  return (
    <table className="changes">
      <tbody>
        {ordered.map(({ change, path, value, oldValue, oldPath }, index) => (
          <tr key={index} data-change={change}>
            <td className="tight">{change !== "same" && <span className="badge">{change}</span>}</td>
            <th className="tight">
              {oldPath !== undefined && (
                <span className="was">
                  {oldPath} <ArrowRight />
                </span>
              )}
              {path}
            </th>
            <td>
              {oldValue !== undefined && (
                <span className="was">
                  <CellView cell={oldValue} /> <ArrowRight />
                </span>
              )}
              <CellView cell={value} length={SHOWN_LENGTH} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function WhyItLeft({ step, departure }: { step: string; departure: Departure }): ReactNode {
  const condition = useDocument(({ pipeline }) => asText(findStep(pipeline, step)?.get("where")));
  const { port, reason, resolution } = departure;
  const unmet = port === "dropped" && condition !== "" ? `\`${condition}\` is not true for it.` : "";
  return (
    <Notice tone={port === ERRORS ? "error" : "warning"}>
      It leaves by <strong>{port}</strong>. <Prose text={reason ?? unmet} />
      {resolution && (
        <p className="muted">
          <Prose text={resolution} />
        </p>
      )}
    </Notice>
  );
}

export function VisitDetail({ visit }: { visit: Visit }): ReactNode {
  const { step, departures, notes, arrived, blocked, failure } = visit;
  const isDelivered = notes.some(({ kind }) => kind === "request" || kind === "output");
  const stayed = departures.length === 0;
  return (
    <div className="scroll padded stack snug visit-detail">
      {blocked && (
        <Notice tone="info">This step has a problem or is left out of previews, so the trail ends here.</Notice>
      )}
      {stayed && !blocked && !isDelivered && (
        <Notice tone={failure ? "error" : "warning"}>
          <Prose text={failure?.reason ?? "The step gave no record for this one, so it goes no further."} />
        </Notice>
      )}
      {departures.map((left, index) => left.port !== MAIN && <WhyItLeft key={index} step={step} departure={left} />)}
      {notes.map((note, index) => (
        <NoteView key={index} note={note} />
      ))}
      {departures.map(({ changes }, index) => (
        <Fragment key={index}>
          {departures.length > 1 && <h3>{`Record ${index + 1} of ${departures.length}`}</h3>}
          <Changes changes={changes} />
        </Fragment>
      ))}
      {stayed && arrived && !isDelivered && <Changes changes={diffFields(arrived, arrived)} />}
    </div>
  );
}
