import { ArrowRight, Eye, EyeOff } from "lucide-react";
import { Fragment, type ReactNode, useState } from "react";
import { CodeEditor } from "../code/CodeEditor";
import { CellView } from "../data/CellView";
import { asObject, asText, type Path } from "../document/json";
import { type KnownField, useKnownFields } from "../preview/fields";
import { ProblemsAt } from "../problems/ProblemsAt";
import { IconButton, Input, NameInput, Select } from "../widgets/controls";
import { capitalised } from "../widgets/words";
import { focusSetting, KeyedRows } from "./collections";
import { valuesOf } from "./schema";
import { type EditorProps, useSetting, useStepId } from "./scope";

interface FieldRowsProps {
  path: Path;
  known: KnownField[];
  whenNone: string;
  renderValue: (path: Path, field: string) => ReactNode;
}

/** A row for each field that the data has, each that the setting names, and each that is added by hand. */
function FieldRows({ path, known, whenNone, renderValue }: FieldRowsProps): ReactNode {
  const named = asObject(useSetting(path).value);
  // A row that has been in focus stays, or emptying its box would take it from under the cursor.
  const [kept, setKept] = useState<string[]>([]);
  const keep = (field: string): void => setKept((fields) => (fields.includes(field) ? fields : [...fields, field]));
  const samples = new Map(known.map((field) => [field.path, field.sample]));
  const fields = [...new Set([...samples.keys(), ...kept, ...named.keys()])];
  return (
    <>
      {fields.length === 0 && <p className="help">{whenNone}</p>}
      {fields.map((field) => {
        const sample = samples.get(field);
        return (
          <Fragment key={field}>
            <div
              className="field-row"
              data-setting={[...path, field].join("/")}
              onInput={() => samples.has(field) || keep(field)}
            >
              <div className="field-source" title={field}>
                <span className="clip">{field}</span>
                {sample !== undefined && <CellView cell={sample} />}
              </div>
              {renderValue([...path, field], field)}
            </div>
            {named.has(field) && <ProblemsAt path={[...path, field]} />}
          </Fragment>
        );
      })}
      <NameInput
        label="Add a field"
        placeholder="+ Name another field, then Enter"
        value=""
        onCommit={(field) => {
          keep(field);
          focusSetting([...path, field]);
        }}
      />
    </>
  );
}

function MappingTarget({ path, field }: { path: Path; field: string }): ReactNode {
  const setting = useSetting(path);
  const removed = setting.value === null;
  return (
    <>
      <ArrowRight className="muted" />
      <Input
        label={`New name of ${field}`}
        value={asText(setting.value)}
        placeholder={removed ? "removed" : "unchanged"}
        disabled={removed}
        onChange={(text) => setting.type(text || undefined)}
      />
      <IconButton
        icon={removed ? EyeOff : Eye}
        label={`Remove ${field}`}
        aria-pressed={removed}
        onClick={() => setting.set(removed ? undefined : null)}
      />
    </>
  );
}

export function MappingEditor({ path }: EditorProps): ReactNode {
  return (
    <FieldRows
      path={path}
      known={useKnownFields(useStepId(), "input")}
      whenNone="Once records reach this step, their fields are listed here."
      renderValue={(at, field) => <MappingTarget path={at} field={field} />}
    />
  );
}

function ColumnType({ path, field, types }: { path: Path; field: string; types: string[] }): ReactNode {
  const setting = useSetting(path);
  return (
    <Select
      label={`Type of ${field}`}
      value={asText(setting.value)}
      options={[["", "As it comes"], ...types.map((type) => [type, capitalised(type)] as const)]}
      onChange={(type) => setting.set(type || undefined)}
    />
  );
}

export function ColumnsEditor({ path, schema }: EditorProps): ReactNode {
  const types = valuesOf(schema).enum ?? [];
  return (
    <FieldRows
      path={path}
      known={useKnownFields(useStepId(), "output")}
      whenNone="Once there are records, their columns are listed here."
      renderValue={(at, field) => <ColumnType path={at} field={field} types={types} />}
    />
  );
}

export function AssignmentsEditor({ path }: Pick<EditorProps, "path">): ReactNode {
  const output = useKnownFields(useStepId(), "output");
  // Inside a rule the formula applies to some records only, so the first record's value would mislead.
  const results = path.length === 1 ? output : [];
  const renderFormula = (at: Path, field: string): ReactNode => {
    const sample = results.find((known) => known.path === field)?.sample;
    return (
      <>
        <CodeEditor path={at} language="formula" label={`Formula for ${field}`} hint="e.g. price * qty" />
        {sample !== undefined && (
          <div className="formula-result">
            <span className="muted">For example</span>
            <CellView cell={sample} />
          </div>
        )}
      </>
    );
  };
  return <KeyedRows path={path} noun="field" blank="" renderValue={renderFormula} stacked="=" keepEmpty />;
}
