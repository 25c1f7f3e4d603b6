import type { ReactNode } from "react";
import type { Cell } from "../bridge/contract";
import { CellView } from "../data/CellView";
import type { Fields } from "../preview/cells";
import { counted } from "../widgets/words";
import { comparedIn } from "./compared";

const MOST_SHOWN_FIELDS = 300;

function Side({ cell, change }: { cell: Cell | undefined; change?: "theirs" | "ours" | false }): ReactNode {
  return (
    <td data-change={change || undefined}>
      {change && <span className="changed-mark">changed</span>}
      {cell === undefined ? <span className="muted">Not set</span> : <CellView cell={cell} />}
    </td>
  );
}

/** The three sides of a row of share, if it got as far as comparing them. */
export function Comparison({ row }: { row: Fields }): ReactNode {
  const fields = comparedIn(row);
  if (!fields) return null;
  return (
    <table className="three-sides" aria-label="Comparison">
      <thead>
        <tr>
          <th>Field</th>
          <th>What we read</th>
          <th>What is there now</th>
          <th>What we wanted to write</th>
        </tr>
      </thead>
      <tbody>
        {fields.slice(0, MOST_SHOWN_FIELDS).map(({ path, read, now, wanted, theyChanged, weChanged }) => (
          <tr key={path} data-field={path}>
            <th scope="row">{path}</th>
            <Side cell={read} />
            <Side cell={now} change={theyChanged && "theirs"} />
            <Side cell={wanted} change={weChanged && "ours"} />
          </tr>
        ))}
      </tbody>
      {fields.length > MOST_SHOWN_FIELDS && (
        <caption className="help">{counted(fields.length - MOST_SHOWN_FIELDS, "more field")} not shown.</caption>
      )}
    </table>
  );
}
