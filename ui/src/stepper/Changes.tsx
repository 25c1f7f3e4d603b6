import { ArrowRight } from "lucide-react";
import { Fragment, type ReactNode, useState } from "react";
import type { Departure, FieldChange } from "../bridge/contract";
import { StepLink } from "../catalogue/StepLink";
import { CellView } from "../data/CellView";
import type { Visit } from "./journey";
import { type Origin, originsOf } from "./origin";
import { useStepper } from "./store";

const SHOWN_LENGTH = 2000;
const SHOWN_IN_ORIGIN = 60;

const HOW: Record<Origin["how"], string> = {
  read: "was read by",
  renamed: "got its name in",
  guessed: "got its name, to judge by its value, in",
  formula: "was set by",
  made: "was added by",
  changed: "was changed by",
  absent: "is not in the record after",
  special: "is a special key, read by",
};

function Origins({ origins }: { origins: Origin[] }): ReactNode {
  return (
    <ul className="origins">
      {origins.map(({ how, step, path, value, reckoning, from }, index) => (
        <li key={index}>
          <div className="row wrap">
            <strong>{path}</strong>
            {value !== undefined && <CellView cell={value} length={SHOWN_IN_ORIGIN} />}
            <span className="muted">{HOW[how]}</span>
            <StepLink id={step} />
            {reckoning?.rule && <span className="muted">in the rule {reckoning.rule}</span>}
            {reckoning && <code>{reckoning.formula}</code>}
            {reckoning?.reads === null && <span className="muted">which may read any field</span>}
          </div>
          {from.length > 0 && <Origins origins={from} />}
        </li>
      ))}
    </ul>
  );
}

const Was = ({ children }: { children: ReactNode }): ReactNode => (
  <span className="was">
    {children} <ArrowRight />
  </span>
);

function Badge({ field }: { field: FieldChange }): ReactNode {
  if (field.change === "same") return null;
  const isGuess = field.change === "renamed" && field.is_guess;
  return (
    <span className="badge" title={isGuess ? "One field with this value went, and one came." : undefined}>
      {isGuess ? "renamed?" : field.change}
    </span>
  );
}

/** The changed fields come first, because they are what the step did. A field opens to where it came from. */
export function Changes({ visit, left, fields }: { visit: Visit; left: Departure; fields: FieldChange[] }): ReactNode {
  const visits = useStepper((state) => state.journey) ?? [];
  const [opened, setOpened] = useState<string>();
  const ordered = fields.toSorted((a, b) => Number(a.change === "same") - Number(b.change === "same"));
  return (
    <table className="changes">
      <tbody>
        {ordered.map((field) => (
          <Fragment key={field.path}>
            <tr data-change={field.change} data-field={field.path}>
              <td className="tight">
                <Badge field={field} />
              </td>
              <th className="tight">
                {field.change === "renamed" && <Was>{field.old_path}</Was>}
                <button
                  aria-expanded={field.path === opened}
                  title="Show where it came from"
                  onClick={() => setOpened(field.path === opened ? undefined : field.path)}
                >
                  {field.path}
                </button>
              </th>
              <td>
                {field.change === "changed" && (
                  <Was>
                    <CellView cell={field.old_value} />
                  </Was>
                )}
                <CellView cell={field.value} length={SHOWN_LENGTH} />
              </td>
            </tr>
            {field.path === opened && (
              <tr className="origin" ref={(row) => row?.scrollIntoView({ block: "nearest" })}>
                <td colSpan={3}>
                  <Origins origins={originsOf(visits, visit, left, field.path)} />
                </td>
              </tr>
            )}
          </Fragment>
        ))}
      </tbody>
    </table>
  );
}
