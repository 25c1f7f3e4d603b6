import { CircleAlert, History as HistoryIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { RunSummary } from "../bridge/contract";
import { useDocument } from "../document/store";
import { Hint, Notice, Prose } from "../widgets/surfaces";
import { counted, sentence, shortCount } from "../widgets/words";
import { duration, paramsInWords } from "./counts";
import { Results } from "./Results";
import { RunStatus } from "./RunStatus";
import { isActive, useRun } from "./store";
import { useRuns } from "./useRuns";

const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

export function History(): ReactNode {
  const { answer: runs, error } = useRuns();
  const environment = useDocument((state) => state.environment);
  const busy = useRun(isActive);
  const [wanted, setWanted] = useState<number>();
  if (error) {
    return (
      <Hint icon={CircleAlert} title="The history cannot be read">
        <Prose text={sentence(error)} />
      </Hint>
    );
  }
  if (!runs) return null;
  const chosen = runs.find(({ id }) => id === wanted) ?? runs[0];
  if (!chosen) {
    return (
      <Hint icon={HistoryIcon} title={`No runs in ${environment} yet`}>
        Each run is listed here, with its counts, its requests, and the records that failed or were rejected.
      </Hint>
    );
  }
  const statusOf = (run: RunSummary): string => (busy && run === runs[0] && !run.report ? "running" : run.status);
  return (
    <div className="master-detail history">
      <div className="scroll">
        {runs.map((run) => (
          <button key={run.id} className="list-row" aria-current={run === chosen} onClick={() => setWanted(run.id)}>
            <span className="grow">
              <RunStatus subject={`Run ${run.id}`} status={statusOf(run)} />
              <time dateTime={run.started}>{MOMENT.format(new Date(run.started))}</time>
            </span>
            {run.troubles > 0 && (
              <span className="badge" data-tone="warning" title={`${counted(run.troubles, "record")} to look at`}>
                {shortCount(run.troubles)}
              </span>
            )}
          </button>
        ))}
        {runs[0]?.id !== runs.length && (
          <p className="help padded">The pipelines of a folder count their runs together.</p>
        )}
      </div>
      <div className="list-pane">
        <Results
          key={chosen.id}
          headline={
            <>
              <strong>Run {chosen.id}</strong>
              {chosen.report && <span className="muted">{duration(chosen.report.seconds)}</span>}
            </>
          }
          report={chosen.report}
          summary={chosen}
          mayGoOn={chosen === runs[0]}
        >
          {paramsInWords(chosen) !== "" && (
            <p className="muted">
              With <code>{paramsInWords(chosen)}</code>
            </p>
          )}
          {statusOf(chosen) === "unfinished" && (
            <Notice tone="warning">This run has not ended: it was killed, or is still under way elsewhere.</Notice>
          )}
        </Results>
      </div>
    </div>
  );
}
