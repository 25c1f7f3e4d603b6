import { Scale } from "lucide-react";
import type { ReactNode } from "react";
import type { Reckoning } from "../bridge/contract";
import { CellView } from "../data/CellView";
import { Fold, Prose } from "../widgets/surfaces";
import { counted } from "../widgets/words";
import type { Visit } from "./journey";

const SHOWN_LENGTH = 80;

/** A formula with the values that it read. */
function Formula({ reckoning: { formula, sets, holds, values } }: { reckoning: Reckoning }): ReactNode {
  return (
    <div className="row wrap reckoning">
      <code>{sets === null ? formula : `${sets} = ${formula}`}</code>
      {sets === null && <strong>{holds === null ? "failed" : holds ? "is true" : "is not true"}</strong>}
      {values.length > 0 && <span className="muted">with</span>}
      {values.map(([path, value]) => (
        <span key={path} className="read-value">
          {path} <CellView cell={value} length={SHOWN_LENGTH} />
        </span>
      ))}
    </div>
  );
}

function Rule({ name, when, changes }: { name: string; when?: Reckoning; changes?: string[] }): ReactNode {
  return (
    <div className="rule-firing">
      <p>
        <Scale aria-label="Rule" /> <strong>{name}</strong>{" "}
        <span className="muted">
          <Prose text={changes?.join("; ") ?? ""} />
        </span>
      </p>
      {when && <Formula reckoning={when} />}
    </div>
  );
}

/** Why a step did what it did: its formulas, the rules that fired, and those that did not. */
export function Reasons({ visit: { reckonings, notes } }: { visit: Visit }): ReactNode {
  const conditions = reckonings.filter(({ rule, sets }) => rule !== null && sets === null);
  const met = conditions.filter(({ holds }) => holds === true);
  const fired = notes.filter((note) => note.kind === "rule");
  const idle = conditions.filter(({ rule, holds }) => holds === false && !met.some((it) => it.rule === rule));
  const unmet = [...new Map(idle.map((when) => [when.rule, when])).values()];
  const whenOf = (name: string, place: number): Reckoning | undefined =>
    met.filter(({ rule }) => rule === name)[fired.slice(0, place).filter((it) => it.name === name).length];
  return (
    <>
      {reckonings.map((reckoning, index) => reckoning.rule === null && <Formula key={index} reckoning={reckoning} />)}
      {fired.map(({ name, changes }, index) => (
        <Rule key={index} name={name} when={whenOf(name, index)} changes={changes} />
      ))}
      {conditions.map((when, index) => when.holds === null && <Rule key={index} name={when.rule ?? ""} when={when} />)}
      {unmet.length > 0 && (
        <Fold title={`${counted(unmet.length, "rule")} did not fire`}>
          {unmet.map((when) => (
            <Rule key={when.rule} name={when.rule ?? ""} when={when} />
          ))}
        </Fold>
      )}
    </>
  );
}
