import type { ReactNode } from "react";
import type { StepCounts } from "../bridge/contract";
import { formatCount } from "../widgets/words";

/** A step's own counters, such as the hits of each rule or a lookup's queries. */
export function Tallies({ tallies }: Pick<StepCounts, "tallies">): ReactNode {
  const entries = Object.entries(tallies);
  if (entries.length === 0) return null;
  return (
    <span className="row wrap tallies">
      {entries.map(([name, count]) => (
        <span key={name} className="badge">
          {name.replaceAll("_", " ")}: <strong>{formatCount(count)}</strong>
        </span>
      ))}
    </span>
  );
}
