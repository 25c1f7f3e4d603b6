import { Fragment, type ReactNode } from "react";
import type { Departure, Dependence } from "../bridge/contract";
import { NoteView } from "../data/NoteView";
import { ERRORS, MAIN } from "../document/pipeline";
import { Notice, Prose } from "../widgets/surfaces";
import { formatCount, sentence } from "../widgets/words";
import { Changes } from "./Changes";
import { isDiverted, shownDepartures, type Visit } from "./journey";
import { Reasons } from "./Reasons";
import { refreshJourney, useStepper } from "./store";

const PORT_REASONS: Record<string, string> = {
  dropped: "It does not meet the condition.",
  otherwise: "It meets the condition of no route.",
  duplicates: "Another record with the same key is kept in its place.",
  unmatched: "None of the other records has its key.",
};

const DEPENDENCE_WORDS: Record<Dependence, string> = {
  earlier: "What this step does depends on the records before this one",
  batch: "Which records share its request depends on those around it",
  all: "What this step does depends on all other records",
  group: "From here on the trail is that of its group, which is made of all records with the same key",
};

function Company({ visit: { dependence, is_unsure: isUnsure } }: { visit: Visit }): ReactNode {
  const words = dependence ? DEPENDENCE_WORDS[dependence] : "This step looks in other records";
  if (!isUnsure) return dependence && dependence !== "batch" && <p className="help">{words}. They were all read.</p>;
  return (
    <Notice tone="warning">
      {words}. Only some were read, so a run may do otherwise here and in later steps.
      <button className="link" onClick={() => refreshJourney(true)}>
        Read them all
      </button>
    </Notice>
  );
}

function WhyItLeft({ visit, left }: { visit: Visit; left: Departure }): ReactNode {
  const { port, refusal } = left;
  const isFailure = port === ERRORS;
  return (
    <Notice tone={isFailure ? "error" : isDiverted(visit, left) ? "warning" : "info"}>
      {isFailure ? (
        <>It fails here{visit.stops_on_error && ", which would end a run"}. </>
      ) : (
        <>
          It leaves by <strong>{port}</strong>
          {refusal ? ": " : ". "}
        </>
      )}
      <Prose text={refusal?.reason ?? PORT_REASONS[port] ?? ""} />
      {refusal?.resolution && (
        <p className="muted">
          <Prose text={refusal.resolution} />
        </p>
      )}
    </Notice>
  );
}

function WhyItStayed({ visit }: { visit: Visit }): ReactNode {
  const failure = useStepper((state) => state.failure);
  if (visit.blocked) {
    return <Notice tone="info">This step has a problem or is left out of previews, so the trail ends here.</Notice>;
  }
  if (visit.is_looked_up) {
    return (
      <Notice tone="info">It is one of the records that this step looks in. Follow a record that finds it.</Notice>
    );
  }
  return (
    <Notice tone={failure ? "error" : "warning"}>
      <Prose text={sentence(failure?.reason ?? "The step gave no record for this one, so it goes no further")} />
    </Notice>
  );
}

function Notes({ visit: { notes, places } }: { visit: Visit }): ReactNode {
  const record = useStepper((state) => state.record);
  const requests = notes.filter((note) => note.kind === "request");
  return notes.map(
    (note, index) =>
      note.kind !== "rule" && (
        <Fragment key={index}>
          {note.kind === "request" && note.records > 1 && (
            <p className="help">{`It is record ${places[requests.indexOf(note)]} of the ${formatCount(note.records)} in this request.`}</p>
          )}
          <NoteView note={{ ...record, ...note }} />
        </Fragment>
      ),
  );
}

export function VisitDetail({ visit }: { visit: Visit }): ReactNode {
  const departures = shownDepartures(visit);
  const isSeveral = departures.length > 1;
  // Nothing is sent, so the field for the answer says nothing.
  const isUnanswered = visit.notes.some(({ kind }) => kind === "request");
  const why = (left: Departure): ReactNode => left.port !== MAIN && <WhyItLeft visit={visit} left={left} />;
  return (
    <div className="scroll padded stack snug visit-detail">
      {departures[0] ? !isSeveral && why(departures[0]) : <WhyItStayed visit={visit} />}
      <Company visit={visit} />
      <Reasons visit={visit} />
      <Notes visit={visit} />
      {departures.map((left, index) => (
        <Fragment key={index}>
          {isSeveral && <h3>{`Record ${index + 1}`}</h3>}
          {isSeveral && why(left)}
          <Changes
            visit={visit}
            left={left}
            fields={left.fields.filter(({ change }) => !isUnanswered || change !== "added")}
          />
        </Fragment>
      ))}
      {visit.departed > visit.departures.length && (
        <p className="help">{`Only the first ${visit.departures.length} of ${formatCount(visit.departed)} are followed.`}</p>
      )}
    </div>
  );
}
