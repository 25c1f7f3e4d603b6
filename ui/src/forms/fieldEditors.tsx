import { Fragment, type ReactNode, useState } from "react";
import { CodeEditor } from "../code/LazyCodeEditor";
import { FormulaResult } from "../code/LiveResult";
import { CellView } from "../data/CellView";
import { asObject, asText, type Path, withKeyRenamed } from "../document/json";
import { type KnownField, useKnownFields } from "../preview/fields";
import { ProblemsAt, useFaultyKeys } from "../problems/ProblemsAt";
import { NameInput, Select } from "../widgets/controls";
import { FieldName } from "../widgets/FieldName";
import { useFew } from "../widgets/useFew";
import { capitalised } from "../widgets/words";
import { focusSetting, KeyedRows } from "./collections";
import { editFollowingRenames } from "./renames";
import { valuesOf } from "./schema";
import { type EditorProps, readSetting, useSetting, useStepId, withSetting } from "./scope";

interface FieldRowsProps {
  path: Path;
  known: KnownField[];
  whenNone: string;
  renderValue: (path: Path, field: string) => ReactNode;
}

/** A row for each field that the data has, each that the setting names, and each that is added by hand. */
function FieldRows({ path, known, whenNone, renderValue }: FieldRowsProps): ReactNode {
  const named = asObject(useSetting(path).value);
  // A row that has been edited stays, or its edit could take it from under the cursor.
  const [kept, setKept] = useState<string[]>([]);
  const keep = (field: string): void => setKept((fields) => (fields.includes(field) ? fields : [...fields, field]));
  const samples = new Map(known.map((field) => [field.path, field.sample]));
  const fields = [...new Set([...samples.keys(), ...kept, ...named.keys()])];
  const faulty = useFaultyKeys(path);
  const { shown, search, more } = useFew(fields, "fields", {
    textOf: (field) => field,
    isKept: (field) => faulty.has(field) || kept.includes(field),
  });
  return (
    <>
      {fields.length === 0 && <p className="help">{whenNone}</p>}
      {search}
      {shown.map((field) => {
        const sample = samples.get(field);
        return (
          <Fragment key={field}>
            <div className="field-row" data-setting={[...path, field].join("/")} onChange={() => keep(field)}>
              <div className="field-source" title={field}>
                <FieldName path={field} />
                {sample !== undefined && <CellView cell={sample} />}
              </div>
              {renderValue([...path, field], field)}
            </div>
            {named.has(field) && <ProblemsAt path={[...path, field]} />}
          </Fragment>
        );
      })}
      {more}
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
  const step = useStepId() ?? "";
  const isGrouped = useSetting(["type"]).value === "aggregate";
  const renderFormula = (at: Path, field: string): ReactNode => (
    <>
      <CodeEditor
        path={at}
        language="formula"
        label={`Formula for ${field}`}
        hint={isGrouped ? "e.g. sum(qty)" : "e.g. price * qty"}
      />
      <FormulaResult path={at} />
    </>
  );
  const rename = (key: string, name: string): void =>
    void editFollowingRenames(step, (pipeline) =>
      withSetting(pipeline, step, path, withKeyRenamed(asObject(readSetting(pipeline, step, path)), key, name)),
    );
  // What a rule sets is only set for some records, so another name there is another field.
  const onRename = path.length === 1 ? rename : undefined;
  return (
    <KeyedRows
      path={path}
      noun="field"
      blank=""
      renderValue={renderFormula}
      onRename={onRename}
      stacked="="
      keepEmpty
    />
  );
}
