import type { ReactNode } from "react";
import type { RunReport } from "../bridge/contract";
import { StepLink } from "../catalogue/StepLink";
import { formatCount, humanised } from "../widgets/words";
import { Tallies } from "./Tallies";

const MEANINGS: Record<string, string> = {
  already_sent: "An earlier run delivered these.",
  already_gone: "The API no longer had what these were to delete.",
  tolerated: "The API refused these with a status that the step is set to go on after.",
  in_doubt: "No answer came, so the API may or may not have these.",
  skipped: "These were in doubt, and you chose to skip them.",
  left_out: "These were not among the records to resend.",
};

/** What became of the records at each step. In each row the outcomes add up to the input. */
export function CountsTable({ steps }: { steps: RunReport["steps"] }): ReactNode {
  const rows = Object.entries(steps).flatMap(([id, counts]) => (counts ? { id, counts } : []));
  const occurred = rows.flatMap(({ counts }) => Object.keys(counts.outcomes).filter((name) => counts.outcomes[name]));
  const outcomes = [...new Set(["handled", ...occurred])];
  if (rows.length === 0) return null;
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
          <td />
        </tr>
      </thead>
      <tbody>
        {rows.map(({ id, counts }) => (
          <tr key={id} data-step={id}>
            <th>
              <StepLink id={id} />
            </th>
            <td data-outcome="input">{formatCount(counts.input)}</td>
            {outcomes.map((outcome) => (
              <td key={outcome} data-outcome={outcome}>
                {counts.outcomes[outcome] ? formatCount(counts.outcomes[outcome]) : <span className="faint">0</span>}
              </td>
            ))}
            <td className="remarks">
              <Tallies tallies={counts.tallies} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
