import type { ReactNode } from "react";
import type { RunReport } from "../bridge/contract";
import { StepLink } from "../catalogue/StepLink";
import { formatCount, humanised } from "../widgets/words";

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
            <th key={outcome}>{humanised(outcome)}</th>
          ))}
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
          </tr>
        ))}
      </tbody>
    </table>
  );
}
