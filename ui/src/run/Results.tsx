import { type ReactNode, useState } from "react";
import type { Failure, RunReport, RunSummary, SandboxLog } from "../bridge/contract";
import { Requests } from "../data/Requests";
import { graph } from "../document/actions";
import { useDocument } from "../document/store";
import { downstreamOf } from "../document/wiring";
import { ProblemRows } from "../problems/ProblemList";
import { problemOf } from "../problems/problems";
import { follow, sourcesOf } from "../stepper/store";
import { Notice, Prose } from "../widgets/surfaces";
import { formatCount } from "../widgets/words";
import { CountsTable } from "./CountsTable";
import { Offers } from "./Offers";
import { withButtonNames } from "./recovery";
import { Troubles } from "./Troubles";

function FollowFailure({ failure: { step, record_id: id } }: { failure: Failure }): ReactNode {
  const pipeline = useDocument((state) => state.pipeline);
  const source = sourcesOf(pipeline).find((candidate) =>
    downstreamOf(candidate, graph.mainWires(pipeline)).has(step ?? ""),
  );
  if (id === null || source === undefined) return null;
  return (
    <button className="button" onClick={() => follow({ source, id })}>
      Follow record {id}
    </button>
  );
}

function Messages({ report: { failure, problems, notices } }: { report: RunReport }): ReactNode {
  const ending = failure && { ...problemOf(failure), help: failure.resolution && withButtonNames(failure.resolution) };
  return (
    <>
      <ProblemRows problems={ending ? [ending, ...problems] : problems} />
      {notices.map((notice, index) => (
        <Notice key={index} tone="info">
          <Prose text={withButtonNames(notice)} />
        </Notice>
      ))}
    </>
  );
}

interface ResultsProps {
  headline: ReactNode;
  report: RunReport | null;
  /** The counts so far, while there is no report. */
  progress?: RunReport["steps"];
  summary: RunSummary | undefined;
  sandbox?: SandboxLog | null;
  /** Only the latest real run can be gone on from. */
  mayGoOn: boolean;
  /** Shown above the counts. */
  children?: ReactNode;
}

/** What came of one run, whether it has just ended or is from the history. */
export function Results({ headline, report, progress, summary, sandbox, mayGoOn, children }: ResultsProps): ReactNode {
  const [wanted, setWanted] = useState("Counts");
  const views = Object.entries({ Counts: null, "To look at": summary?.troubles, "Sandbox received": sandbox?.total });
  const present = views.filter(([, count]) => count !== 0 && count !== undefined);
  const view = present.some(([title]) => title === wanted) ? wanted : "Counts";
  return (
    <>
      <div className="panel-bar">
        {headline}
        {present.length > 1 && (
          <div className="chips" role="tablist" aria-label="Results">
            {present.map(([title, count]) => (
              <button key={title} role="tab" aria-selected={title === view} onClick={() => setWanted(title)}>
                {title} {count && <span className="count">{formatCount(count)}</span>}
              </button>
            ))}
          </div>
        )}
        <div className="row trailing">
          {view === "Sandbox received" && sandbox && sandbox.requests.length < sandbox.total && (
            <span className="muted">Showing {formatCount(sandbox.requests.length)}.</span>
          )}
          {report?.failure && !summary?.troubles && <FollowFailure failure={report.failure} />}
          {mayGoOn && <Offers report={report} summary={summary} />}
        </div>
      </div>
      {view === "To look at" && summary && <Troubles key={summary.id} run={summary} />}
      {view === "Sandbox received" && sandbox && <Requests requests={sandbox.requests} />}
      {view === "Counts" && (
        <div className="scroll padded stack snug">
          {children}
          {report && <Messages report={report} />}
          {report?.status !== "refused" && <CountsTable steps={report?.steps ?? progress ?? {}} />}
        </div>
      )}
    </>
  );
}
