import type { ReactNode } from "react";
import type { Difference } from "../bridge/contract";
import { Prose } from "../widgets/surfaces";
import { capitalised } from "../widgets/words";

interface DifferenceTableProps {
  differences: Difference[];
  /** What the two sides are called. */
  sides: [old: string, new: string];
}

const Side = ({ value, side }: { value: string | null; side: string }): ReactNode => (
  <td>{value === null ? <span className="muted">none</span> : <code data-side={side}>{value}</code>}</td>
);

export function DifferenceTable({ differences, sides }: DifferenceTableProps): ReactNode {
  return (
    <table className="differences">
      <thead>
        <tr>
          <th>Where</th>
          <th>Field</th>
          <th>{sides[0]}</th>
          <th>{sides[1]}</th>
        </tr>
      </thead>
      {differences.map(({ subject, fields }, place) => (
        <tbody key={place}>
          {fields.map((field, row) => (
            <tr key={row}>
              {row === 0 && (
                <th scope="rowgroup" rowSpan={fields.length}>
                  <Prose text={capitalised(subject)} />
                </th>
              )}
              <td>{field.path || <span className="muted">all of it</span>}</td>
              <Side value={field.old} side="old" />
              <Side value={field.new} side="new" />
            </tr>
          ))}
        </tbody>
      ))}
    </table>
  );
}
