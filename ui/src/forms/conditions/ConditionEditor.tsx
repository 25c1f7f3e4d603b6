import { ListChecks } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { type Comparisons, editing } from "../../bridge/editing";
import { CodeEditor } from "../../code/LazyCodeEditor";
import { useFieldDrop } from "../../code/fieldDrag";
import { FormulaResult } from "../../code/LiveResult";
import { asText, type Path } from "../../document/json";
import { notePending } from "../../document/pending";
import { type KnownField, suggestionsOf, useKnownFields } from "../../preview/fields";
import { IconButton, Select } from "../../widgets/controls";
import { Suggesting } from "../../widgets/Suggesting";
import { RemoveButton } from "../collections";
import { useSetting, useStepId } from "../scope";
import { ComparisonRow } from "./ComparisonRow";
import { refitted } from "./comparisons";

const JOINS = [
  ["all", "All of these hold"],
  ["any", "Any of these holds"],
] as const;

interface GroupProps {
  group: Comparisons;
  known: KnownField[];
  onChange: (group: Comparisons) => void;
  /** For a group inside another. */
  onRemove?: () => void;
}

function Group({ group, known, onChange, onRemove }: GroupProps): ReactNode {
  const { any, parts } = group;
  const put = (place: number, part: Comparisons["parts"][number] | undefined): void =>
    onChange({ any, parts: parts.toSpliced(place, 1, ...(part ? [part] : [])) });
  const add = (field: string): void =>
    put(
      parts.length,
      refitted(
        { field, as_number: false, relation: "is", values: [] },
        known.find(({ path }) => path === field),
      ),
    );
  const adder = useRef<HTMLDivElement>(null);
  useFieldDrop(adder, ({ path }) => add(path));
  return (
    <div className="condition-group">
      {(parts.length > 1 || onRemove) && (
        <div className="row spread condition-join">
          <Select
            label="Which must hold"
            value={any ? "any" : "all"}
            options={JOINS}
            onChange={(join) => onChange({ parts, any: join === "any" })}
          />
          {onRemove && <RemoveButton name="this group" onClick={onRemove} />}
        </div>
      )}
      {parts.map((part, place) =>
        "parts" in part ? (
          <Group
            key={place}
            group={part}
            known={known}
            onChange={(next) => put(place, next)}
            onRemove={() => put(place, undefined)}
          />
        ) : (
          <ComparisonRow key={place} comparison={part} known={known} onChange={(next) => put(place, next)} />
        ),
      )}
      <div className="row">
        <div ref={adder} className="grow">
          <Suggesting
            label="Add a condition"
            placeholder="+ Compare a field"
            suggestions={suggestionsOf(known)}
            onPick={add}
          />
        </div>
        {parts.length > 0 && !onRemove && (
          <button className="link" onClick={() => put(parts.length, { any: !any, parts: [] })}>
            Add a group
          </button>
        )}
      </div>
    </div>
  );
}

/** The builder comes a moment after its box, and may then lie below the edge. */
function showIfInUse(builder: HTMLElement | null): void {
  if (builder?.parentElement?.matches(":focus-within")) builder.scrollIntoView({ block: "nearest" });
}

/** The formula at `path` as comparisons. The formula is what is kept: each edit here writes it anew. */
function Builder({ path, required }: { path: Path; required: boolean }): ReactNode {
  const setting = useSetting(path);
  const text = asText(setting.value);
  const step = useStepId();
  const [input, output] = [useKnownFields(step, "input"), useKnownFields(step, "output")];
  // A rule can read what other rules set.
  const known = path[0] === "rules" ? [...new Map([...output, ...input].map((it) => [it.path, it])).values()] : input;
  const [shown, setShown] = useState<Comparisons | null>();
  // Reading back what was written here would lose a group that is still empty, or a number that is half typed.
  const written = useRef<string>(undefined);
  useEffect(() => {
    if (text === written.current) return;
    written.current = undefined;
    let isCurrent = true;
    void editing.readCondition(text).then((read) => isCurrent && setShown(read));
    return () => void (isCurrent = false);
  }, [text]);
  const change = async (next: Comparisons): Promise<void> => {
    setShown(next);
    written.current = await editing.writeCondition(next);
    setting.type(written.current === "" && !required ? undefined : written.current);
  };
  if (shown === undefined) return <div aria-busy />;
  return (
    <div ref={showIfInUse} className="condition-builder" role="group" aria-label="Condition builder">
      {shown ? (
        <Group group={shown} known={known} onChange={(next) => void notePending(change(next))} />
      ) : (
        <p className="help">
          This formula is more than a list of comparisons, so it is edited as text. Empty it to build one.
        </p>
      )}
    </div>
  );
}

interface ConditionEditorProps {
  path: Path;
  label: string;
  hint: string;
  required?: boolean;
  /** One of many starts with its builder open only if it is still empty. */
  isOneOfMany?: boolean;
}

/** A formula that gives true or false, and a form that builds it. */
export function ConditionEditor({ path, label, hint, required = true, isOneOfMany }: ConditionEditorProps): ReactNode {
  const isEmpty = asText(useSetting(path).value) === "";
  const [isBuilding, setBuilding] = useState(!isOneOfMany || isEmpty);
  return (
    <div className="condition">
      <div className="row">
        <CodeEditor {...{ path, label, hint, required }} language="formula" />
        <IconButton
          icon={ListChecks}
          label="Build the condition from fields"
          aria-expanded={isBuilding}
          onClick={() => setBuilding(!isBuilding)}
        />
      </div>
      <FormulaResult path={path} />
      {isBuilding && <Builder path={path} required={required} />}
    </div>
  );
}
