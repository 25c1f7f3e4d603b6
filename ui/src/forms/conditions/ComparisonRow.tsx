import { Plus } from "lucide-react";
import { type ReactNode, useRef } from "react";
import type { Comparand, Comparison, Relation } from "../../bridge/editing";
import { useFieldDrop } from "../../code/fieldDrag";
import { asObject, isNumeral } from "../../document/json";
import { useDocument } from "../../document/store";
import { flatten } from "../../preview/cells";
import { type KnownField, suggestionsOf } from "../../preview/fields";
import { useSampleRows } from "../../preview/records";
import { IconButton, Input, Select } from "../../widgets/controls";
import { Suggesting } from "../../widgets/Suggesting";
import { RemoveButton } from "../collections";
import { useStepId } from "../scope";
import { blankValue, KINDS, refitted, RELATIONS, takesList, withValues } from "./comparisons";

const YES_OR_NO = [
  ["true", "Yes"],
  ["false", "No"],
] as const;

interface ValueProps {
  value: Comparand;
  field: string;
  known: KnownField[];
  onChange: (text: string) => void;
}

function Value({ value: { kind, text }, field, known, onChange }: ValueProps): ReactNode {
  const params = asObject(useDocument((state) => state.pipeline.get("params")));
  const rows = useSampleRows(useStepId(), "input");
  const box = { label: `Value for ${field}`, value: text, onChange };
  if (kind === "boolean") return <Select {...box} options={YES_OR_NO} />;
  if (kind === "number") return <Input {...box} className="code-number" aria-invalid={!isNumeral(text)} />;
  if (kind === "field") return <Suggesting {...box} placeholder="Another field" suggestions={suggestionsOf(known)} />;
  const seen = rows.flatMap((row) =>
    flatten(row.fields).flatMap(([path, cell]) => (path === field && typeof cell === "string" ? cell : [])),
  );
  const names = kind === "param" ? [...params.keys()] : [...new Set(seen)];
  return (
    <Suggesting
      {...box}
      placeholder={kind === "param" ? "Its name" : "A value"}
      suggestions={names.map((name) => [name, ""])}
    />
  );
}

interface ComparisonRowProps {
  comparison: Comparison;
  known: KnownField[];
  onChange: (comparison: Comparison | undefined) => void;
}

export function ComparisonRow({ comparison, known, onChange }: ComparisonRowProps): ReactNode {
  const { field, relation, values } = comparison;
  const find = (path: string): KnownField | undefined => known.find((other) => other.path === path);
  const setField = (path: string): void => onChange(refitted({ ...comparison, field: path }, find(path)));
  const setValues = (next: Comparand[]): void => onChange(withValues(comparison, next, find(field)));
  const host = useRef<HTMLDivElement>(null);
  useFieldDrop(host, ({ path }) => setField(path));
  const addValue = (
    <IconButton
      icon={Plus}
      label={`Add a value for ${field}`}
      onClick={() => setValues([...values, blankValue(values[0]?.kind ?? "text")])}
    />
  );
  return (
    <div className="comparison">
      <div ref={host} className="comparison-field">
        <Suggesting label="Field to compare" value={field} suggestions={suggestionsOf(known)} onChange={setField} />
      </div>
      <Select
        label={`Comparison for ${field}`}
        value={relation}
        options={Object.entries(RELATIONS)}
        onChange={(next) => onChange(refitted({ ...comparison, relation: next as Relation }, find(field)))}
      />
      <RemoveButton name={`the condition on ${field}`} onClick={() => onChange(undefined)} />
      {values.map((value, place) => (
        <div key={place} className="comparand">
          <Select
            label={`Kind of value for ${field}`}
            value={value.kind}
            options={Object.entries(KINDS)}
            onChange={(kind) => setValues(values.with(place, blankValue(kind as Comparand["kind"], value.text)))}
          />
          <Value {...{ value, field, known }} onChange={(text) => setValues(values.with(place, { ...value, text }))} />
          {values.length > 1 && (
            <RemoveButton name={`the value ${value.text}`} onClick={() => setValues(values.toSpliced(place, 1))} />
          )}
          {takesList(relation) && place === values.length - 1 && addValue}
        </div>
      ))}
    </div>
  );
}
