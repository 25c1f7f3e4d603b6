import type { ReactNode } from "react";
import type { Bin, Column, Quality } from "../bridge/contract";
import { useReply } from "../preview/replies";
import { counted, formatCount } from "../widgets/words";
import { CellView } from "./CellView";
import { kindName, QUALITY_WORDS, qualitiesOf, titleOf } from "./columns";
import { addColumnStep } from "./columnSteps";
import type { Scope } from "./store";

const percent = (count: number, most: number): string => `${(100 * count) / most}%`;

function Histogram({ bins, title }: { bins: Bin[]; title: string }): ReactNode {
  const most = Math.max(...bins.map(({ count }) => count));
  return (
    <div>
      <h3>{title}</h3>
      <div className="histogram">
        {bins.map(({ from, to, count }) => {
          const words = `From ${from} to under ${to}: ${counted(count, "record")}`;
          return (
            <div key={from} role="img" aria-label={words} title={words}>
              {count > 0 && <span style={{ height: percent(count, most) }} />}
            </div>
          );
        })}
      </div>
      <div className="row spread help">
        <span className="clip">{bins[0]?.from}</span>
        <span className="clip">{bins.at(-1)?.to}</span>
      </div>
    </div>
  );
}

interface ColumnProfileProps {
  scope: Scope;
  column: Column;
  onFilter: (path: string, quality: Quality) => void;
}

/** Of all the records at the port, whatever the grid is filtered by. */
export function ColumnProfile({ scope, column, onFilter }: ColumnProfileProps): ReactNode {
  const { ports } = scope.selection;
  const profile = useReply({ kind: "profile", ports, column: column.path }, scope.found)?.profile;
  const keepOnly = (row: number): void =>
    void addColumnStep({ ...scope, selection: { ports } }, column, { kind: "filter", row, keep: true });
  return (
    <section className="profile" aria-label="Profile">
      <div>
        <strong>{titleOf(column)}</strong>
        <p className="help">
          {kindName(column)}, over {counted(column.valid + column.empty, "record")}
        </p>
      </div>
      <div className="row wrap">
        {qualitiesOf(column).map(([quality, count]) => (
          <button
            key={quality}
            className="quality-count"
            data-quality={quality}
            data-closes=""
            title="Show only these"
            disabled={count === 0}
            onClick={() => onFilter(column.path, quality)}
          >
            {formatCount(count)} {QUALITY_WORDS[quality]}
          </button>
        ))}
      </div>
      {profile && (
        <dl>
          <dt>Distinct</dt>
          <dd>{formatCount(profile.distinct)}</dd>
          {profile.range?.map((end, index) => [
            <dt key={`name ${index}`}>{index === 0 ? "Lowest" : "Highest"}</dt>,
            <dd key={`value ${index}`}>
              <CellView cell={end} />
            </dd>,
          ])}
        </dl>
      )}
      {profile && profile.histogram.length > 1 && (
        <Histogram bins={profile.histogram} title={["text", "list"].includes(column.kind) ? "Lengths" : "Spread"} />
      )}
      {profile && profile.top.length > 0 && (
        <div>
          <h3>Most common</h3>
          {profile.top.map(({ value, count, row }) => (
            <button
              key={row}
              className="frequent"
              data-closes=""
              title="Add a filter that keeps only this value"
              style={{ backgroundSize: percent(count, column.valid) }}
              onClick={() => keepOnly(row)}
            >
              <CellView cell={value} />
              <span className="muted figures">{formatCount(count)}</span>
            </button>
          ))}
        </div>
      )}
    </section>
  );
}
