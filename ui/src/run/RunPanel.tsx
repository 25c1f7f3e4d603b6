import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { stateKey, useDocument } from "../document/store";
import { Hint, Notice } from "../widgets/surfaces";
import { duration } from "./counts";
import { Results } from "./Results";
import { ReadingProgress, RunStatus } from "./RunStatus";
import { isActive, type RunState, useRun } from "./store";
import { useRuns } from "./useRuns";

function Headline({ run }: { run: RunState }): ReactNode {
  const seconds = (run.report ?? run.progress)?.seconds;
  const ending = run.dryPass && run.report?.status === "failed" ? "doomed" : (run.report?.status ?? "failed");
  return (
    <>
      <RunStatus subject={run.dryRun ? "Dry run" : "Run"} status={isActive(run) ? run.phase : ending} />
      {seconds !== undefined && run.report?.status !== "refused" && <span className="muted">{duration(seconds)}</span>}
      {isActive(run) && <ReadingProgress />}
    </>
  );
}

export function RunPanel(): ReactNode {
  const run = useRun();
  const { answer: runs } = useRuns();
  // After a switch of environment, going on would act on another run than the one on screen.
  const isOfThisState = useDocument(stateKey) === run.stateKey;
  if (run.phase === "idle") {
    return (
      <Hint icon={Play} title="Nothing has run yet">
        Run goes through every record of what is on screen. A dry run does too, but writes and sends nothing.
      </Hint>
    );
  }
  const { report, progress, error } = run;
  const summary = isOfThisState ? runs?.find(({ id }) => id === report?.run_id) : undefined;
  return (
    <Results
      key={JSON.stringify([isActive(run), run.opened])}
      startWith={run.opened}
      headline={<Headline run={run} />}
      report={report}
      progress={progress?.steps}
      summary={summary}
      dryPass={run.dryPass}
      sandbox={report?.status === "refused" ? null : run.sandbox}
      mayGoOn={isOfThisState && !run.dryRun && runs !== undefined && (!summary || summary === runs[0])}
    >
      {(run.dryRun || run.outdated) && (
        <p className="muted">
          {run.dryRun && "Nothing is written or sent. "}
          {run.outdated && "Edited since this run began."}
        </p>
      )}
      {error !== null && <Notice tone="error">{error}</Notice>}
    </Results>
  );
}
