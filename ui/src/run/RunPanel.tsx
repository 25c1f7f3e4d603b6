import { CircleAlert, CircleCheck, CircleStop, LoaderCircle, type LucideIcon, Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Failure, RunReport } from "../bridge/contract";
import { Requests } from "../data/Requests";
import { graph } from "../document/actions";
import { useDocument } from "../document/store";
import { downstreamOf } from "../document/wiring";
import { ProblemRows } from "../problems/ProblemList";
import { problemOf } from "../problems/problems";
import { follow, sourcesOf } from "../stepper/store";
import { Hint, Notice } from "../widgets/surfaces";
import { formatCount } from "../widgets/words";
import { CountsTable } from "./CountsTable";
import { isActive, type RunState, useRun } from "./store";

const RESULTS: Record<RunReport["status"], [LucideIcon, string, string]> = {
  succeeded: [CircleCheck, "ready", "succeeded"],
  failed: [CircleAlert, "error", "failed"],
  cancelled: [CircleStop, "idle", "cancelled"],
  refused: [CircleAlert, "error", "not started: fix the problems first"],
};

function Headline({ run }: { run: RunState }): ReactNode {
  const underWay = [LoaderCircle, "running", run.phase === "cancelling" ? "stopping" : "under way"] as const;
  const [Icon, tone, words] = isActive(run) ? underWay : RESULTS[run.report?.status ?? "failed"];
  const seconds = (run.report ?? run.progress)?.seconds;
  return (
    <>
      <strong className="step-status run-result" data-tone={tone} role="status">
        <Icon />
        {`${run.dryRun ? "Dry run" : "Run"} ${words}`}
      </strong>
      {seconds !== undefined && run.report?.status !== "refused" && (
        <span className="muted">{seconds.toFixed(2)} s</span>
      )}
      {isActive(run) && run.progress?.bytes_total ? (
        <progress aria-label="Share of the input read" value={run.progress.bytes_read} max={run.progress.bytes_total} />
      ) : null}
    </>
  );
}

function FollowFailure({ failure: { step, record_id: id } }: { failure: Failure }): ReactNode {
  const pipeline = useDocument((state) => state.pipeline);
  const source = sourcesOf(pipeline).find((candidate) =>
    downstreamOf(candidate, graph.wires(pipeline)).has(step ?? ""),
  );
  if (id === null || source === undefined) return null;
  return (
    <button className="button" onClick={() => follow({ source, id })}>
      Follow record {id}
    </button>
  );
}

export function RunPanel(): ReactNode {
  const run = useRun();
  const [wantsSandbox, setWantsSandbox] = useState(false);
  if (run.phase === "idle") {
    return (
      <Hint icon={Play} title="Nothing has run yet">
        Run goes through every record of what is on screen. A dry run does too, but writes and sends nothing.
      </Hint>
    );
  }
  const { report, progress, error } = run;
  const sandbox = run.sandbox?.total && report?.status !== "refused" ? run.sandbox : null;
  const problems = [...(report?.failure ? [problemOf(report.failure)] : []), ...(report?.problems ?? [])];
  const showsSandbox = wantsSandbox && sandbox !== null;
  return (
    <>
      <div className="panel-bar">
        <Headline run={run} />
        {sandbox && (
          <div className="chips" role="tablist" aria-label="Results">
            <button role="tab" aria-selected={!showsSandbox} onClick={() => setWantsSandbox(false)}>
              Counts
            </button>
            <button role="tab" aria-selected={showsSandbox} onClick={() => setWantsSandbox(true)}>
              Sandbox received <span className="count">{formatCount(sandbox.total)}</span>
            </button>
          </div>
        )}
        {report?.failure && <FollowFailure failure={report.failure} />}
        <span className="muted trailing">
          {run.outdated && "Edited since this run began. "}
          {run.dryRun && "Nothing is written or sent. "}
          {showsSandbox &&
            sandbox.requests.length < sandbox.total &&
            `Showing ${formatCount(sandbox.requests.length)}.`}
        </span>
      </div>
      {showsSandbox ? (
        <Requests requests={sandbox.requests} />
      ) : (
        <div className="scroll padded stack snug">
          {error !== null && <Notice tone="error">{error}</Notice>}
          <ProblemRows problems={problems} />
          <CountsTable steps={(report ?? progress)?.steps ?? {}} />
        </div>
      )}
    </>
  );
}
