import { type ReactNode, useState } from "react";
import { bridge } from "../bridge/bridge";
import type { Count, DryPass, Failure, RunReport, RunSummary, SandboxLog, Trouble } from "../bridge/contract";
import { useAnswer } from "../bridge/useAnswer";
import { sourcesOf } from "../catalogue/store";
import { Requests } from "../data/Requests";
import { graph } from "../document/actions";
import { currentDraft, useDocument } from "../document/store";
import { downstreamOf } from "../document/wiring";
import { ProblemRows } from "../problems/ProblemList";
import { problemOf } from "../problems/problems";
import { follow } from "../stepper/store";
import { Notice, Prose } from "../widgets/surfaces";
import { Tabs } from "../widgets/Tabs";
import { formatCount, humanised } from "../widgets/words";
import type { OpenedCount } from "./counts";
import { CountsTable } from "./CountsTable";
import { Exchanges } from "./Exchanges";
import { KeptRecords } from "./KeptRecords";
import { Offers } from "./Offers";
import { Outlook } from "./Outlook";
import { withButtonNames } from "./recovery";

function FollowFailure({ failure, run }: { failure: Failure; run: RunSummary | undefined }): ReactNode {
  const { step, record_id: id } = failure;
  const pipeline = useDocument((state) => state.pipeline);
  const source = sourcesOf(pipeline).find((candidate) =>
    downstreamOf(candidate, graph.mainWires(pipeline)).has(step ?? ""),
  );
  if (id === null || source === undefined) return null;
  return (
    <button className="button" onClick={() => follow({ source, id }, { run, step })}>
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
  dryPass?: DryPass | null;
  sandbox?: SandboxLog | null;
  startWith?: OpenedCount | null;
  /** Only the latest real run can be gone on from. */
  mayGoOn: boolean;
  /** Shown above the counts. */
  children?: ReactNode;
}

const titleOf = ({ count: { step, outcome } }: OpenedCount): string =>
  outcome === null ? `Into ${step}` : `${humanised(outcome)} at ${step}`;

const isOf = ({ step, outcome }: Count, record: Trouble): boolean =>
  record.step === step && (outcome === null || record.outcome === outcome);

/** What came of one run, whether it has just ended or is from the history. */
export function Results(props: ResultsProps): ReactNode {
  const { headline, report, progress, summary, dryPass, sandbox, startWith, mayGoOn, children } = props;
  const [wanted, setWanted] = useState(startWith && titleOf(startWith));
  const [opened, setOpened] = useState(startWith);
  const { answer: traffic } = useAnswer(summary?.report ? String(summary.id) : null, () =>
    bridge.traffic(currentDraft(), summary?.id ?? 0),
  );
  const views = Object.entries({
    "Would write": dryPass && report?.status !== "refused" && report?.status !== "cancelled" ? null : undefined,
    Counts: null,
    "To look at": summary?.troubles,
    Requests: traffic?.total === sandbox?.total ? undefined : traffic?.total,
    "Sandbox received": sandbox?.total,
    ...(opened && { [titleOf(opened)]: opened.total }),
  });
  const present = views.filter(([, count]) => count !== 0 && count !== undefined);
  const view = (present.find(([title]) => title === wanted) ?? present[0])?.[0];
  const open = (count: Count, total: number): void => {
    setOpened({ count, total });
    setWanted(titleOf({ count, total }));
  };
  const recordsOf = (count: Count) => async (skip: number, most: number) =>
    summary
      ? bridge.countedRecords(currentDraft(), summary.id, count, skip, most)
      : (dryPass?.records ?? []).filter((record) => isOf(count, record)).slice(skip, skip + most);
  return (
    <>
      <div className="panel-bar">
        {headline}
        {present.length > 1 && (
          <Tabs
            label="Results"
            className="chips"
            tabs={present.map(([title, count]) => [
              title,
              <>
                {title} {count && <span className="count">{formatCount(count)}</span>}
              </>,
            ])}
            current={view}
            onChoose={setWanted}
          />
        )}
        <div className="row trailing">
          {view === "Sandbox received" && sandbox && sandbox.requests.length < sandbox.total && (
            <span className="muted">Showing {formatCount(sandbox.requests.length)}.</span>
          )}
          {report?.failure && !summary?.troubles && <FollowFailure failure={report.failure} run={summary} />}
          {mayGoOn && <Offers report={report} summary={summary} />}
        </div>
      </div>
      {view === "To look at" && summary && (
        <KeptRecords
          total={summary.troubles}
          load={(skip, most) => bridge.troubles(currentDraft(), summary.id, skip, most)}
          run={summary}
        />
      )}
      {opened && view === titleOf(opened) && (
        <KeptRecords key={`${view} ${summary?.id}`} total={opened.total} load={recordsOf(opened.count)} run={summary} />
      )}
      {view === "Requests" && traffic && <Exchanges traffic={traffic} />}
      {view === "Sandbox received" && sandbox && <Requests requests={sandbox.requests} />}
      {view === "Would write" && dryPass && (
        <div className="scroll padded stack snug">
          {children}
          <Outlook pass={dryPass} />
        </div>
      )}
      {view === "Counts" && (
        <div className="scroll padded stack snug">
          {children}
          {report && <Messages report={report} />}
          {report?.status !== "refused" && (
            <CountsTable steps={report?.steps ?? progress ?? {}} onOpen={summary || dryPass ? open : undefined} />
          )}
        </div>
      )}
    </>
  );
}
