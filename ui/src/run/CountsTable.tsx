import type { ReactNode } from "react";
import type { Count, RunReport } from "../bridge/contract";
import { StepLink } from "../catalogue/StepLink";
import { SHARE_MEANINGS } from "../sync/outcomes";
import { formatCount, humanised } from "../widgets/words";
import { duration } from "./counts";
import { Tallies } from "./Tallies";

const MEANINGS: Record<string, string> = {
  ...SHARE_MEANINGS,
  already_sent: "An earlier run delivered these.",
  already_gone: "The API no longer had what these were to delete.",
  tolerated: "The API refused these with a status that the step is set to go on after.",
  in_doubt: "No answer came, so the API may or may not have these.",
  skipped: "These were in doubt, and you chose to skip them.",
  left_out: "These were not among the records to resend.",
};

interface CountsTableProps {
  steps: RunReport["steps"];
  /** Absent while the run is under way. */
  onOpen?: (count: Count, total: number) => void;
}

/** What became of the records at each step. In each row the outcomes add up to the input. */
export function CountsTable({ steps, onOpen }: CountsTableProps): ReactNode {
  const rows = Object.entries(steps).flatMap(([id, counts]) => (counts ? { id, counts } : []));
  const occurred = rows.flatMap(({ counts }) => Object.keys(counts.outcomes).filter((name) => counts.outcomes[name]));
  const outcomes = [...new Set(["handled", ...occurred])];
  if (rows.length === 0) return null;
  const slowest = Math.max(...rows.map(({ counts }) => counts.seconds));
  const cell = (step: string, outcome: string | null, total = 0): ReactNode => (
    <td key={outcome} data-outcome={outcome ?? "input"}>
      {total > 0 && onOpen ? (
        <button title="Show these records" onClick={() => onOpen({ step, outcome }, total)}>
          {formatCount(total)}
        </button>
      ) : (
        <span className={total > 0 ? undefined : "faint"}>{formatCount(total)}</span>
      )}
    </td>
  );
  return (
    <table className="counts">
      <thead>
        <tr>
          <th>Step</th>
          <th>In</th>
          {outcomes.map((outcome) => (
            <th key={outcome} title={MEANINGS[outcome]}>
              {humanised(outcome)}
            </th>
          ))}
          <th title="The time spent in the step, summed over all threads.">Time</th>
          <td />
        </tr>
      </thead>
      <tbody>
        {rows.map(({ id, counts }) => (
          <tr key={id} data-step={id}>
            <th>
              <StepLink id={id} />
            </th>
            {cell(id, null, counts.input)}
            {outcomes.map((outcome) => cell(id, outcome, counts.outcomes[outcome]))}
            <td className="step-time">
              {duration(counts.seconds)}
              <span style={{ width: `${slowest > 0 ? Math.floor((16 * counts.seconds) / slowest) * 3 : 0}px` }} />
            </td>
            <td className="remarks">
              <Tallies tallies={counts.tallies} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
