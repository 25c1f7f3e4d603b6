import type { ReactNode } from "react";
import { presetsOf } from "../catalogue/presets";
import { stepInfo } from "../catalogue/store";
import { ConnectionCard } from "../connections/ConnectionCard";
import { asObject, asText, type Path } from "../document/json";
import { edit } from "../document/store";
import { KeyedRows } from "../forms/collections";
import { Field } from "../forms/Field";
import type { Schema } from "../forms/schema";
import { SchemaForm } from "../forms/SchemaForm";
import { useSetting, withSetting } from "../forms/scope";
import { ValueEditor } from "../forms/ValueEditor";
import { useProblems } from "../problems/problems";
import { Select } from "../widgets/controls";
import { Fold } from "../widgets/surfaces";
import { counted } from "../widgets/words";
import { useConnection } from "./connection";
import { TextOrJsonEditor } from "./editors";
import { SampleConflicts } from "./SampleConflicts";

export const TEMPLATE = "template";

const PROPERTIES = ["properties"];
const OWN_BODY = "own";
const FIRST_BODY = '[\n  {"type": "dtl", "rules": {"default": [["copy", "*"]]}}\n]';
const USUAL_OPERATIONS = /^operation_(lookup|insert|update|delete)$/;

/** The properties that one template reads. `kind` is `collect`, `defaults` or `share`. */
function schemaFor(all: Schema, kind: string): Schema {
  const read = Object.entries(all.properties ?? {}).filter(([, property]) => property["x-templates"]?.includes(kind));
  // Once share's pickers show the usual operation, its help has nothing to add.
  const withUsual = ([key, property]: [string, Schema]): [string, Schema] => {
    const usual = kind === "share" ? USUAL_OPERATIONS.exec(key)?.[1] : undefined;
    return [key, usual ? { ...property, default: usual, description: undefined } : property];
  };
  return { ...all, properties: Object.fromEntries(read.map(withUsual)) };
}

function ConnectionInUse(): ReactNode {
  const { name, environment, settings } = useConnection();
  const isFaulty = useProblems().some(
    ({ step, setting, severity }) => step === null && severity === "error" && setting.includes(name),
  );
  if (settings.size === 0) return null;
  const operations = asObject(settings.get("operations")).size;
  return (
    <div className="nested-folds attached">
      <Fold
        key={name}
        title="Address and operations"
        remark={counted(operations, "operation")}
        startOpen={operations === 0}
        holdOpen={isFaulty}
      >
        <ConnectionCard name={name} environment={environment} showsOperations />
      </Fold>
    </div>
  );
}

function OwnBody(): ReactNode {
  const renderValue = (path: Path, key: string): ReactNode => <ValueEditor path={path} label={key} />;
  const names = [...asObject(useSetting(PROPERTIES).value).keys()];
  return (
    <Field
      path={PROPERTIES}
      label="Properties"
      help="Values that the body can use as `{{ properties.name }}`."
      except={names}
      helpFirst
    >
      <KeyedRows path={PROPERTIES} noun="property" blank="" renderValue={renderValue} />
    </Field>
  );
}

/** The form of the `template` step, which depends on the template. `handledElsewhere` are the keys of every step. */
export function TemplateSettings({ id, handledElsewhere }: { id: string; handledElsewhere: string[] }): ReactNode {
  const name = asText(useSetting([TEMPLATE]).value);
  const info = stepInfo(TEMPLATE);
  const presets = info ? presetsOf(info) : [];
  const schema = (info?.schema ?? {}) as Schema;
  const kind = /^transform-(\w+)-rest$/.exec(name)?.[1];
  const choose = (wanted: string): void =>
    edit((pipeline) => withSetting(pipeline, id, [TEMPLATE], wanted === OWN_BODY ? FIRST_BODY : wanted));
  const bodyHelp = "Jinja that gives a list of `dtl` and `rest` transforms, as in Sesam.";
  return (
    <>
      {kind === "share" && <SampleConflicts step={id} />}
      <Field path={[TEMPLATE]} label="What it does" help={kind ? undefined : bodyHelp}>
        <Select
          label="What it does"
          value={kind ? name : OWN_BODY}
          options={[
            ...presets.map(({ template, title }) => [template, title] as const),
            [OWN_BODY, "A template of my own"],
          ]}
          onChange={choose}
        />
        {!kind && <TextOrJsonEditor path={[TEMPLATE]} label="Body" rows={12} keepsText />}
      </Field>
      {kind ? (
        <SchemaForm
          path={PROPERTIES}
          schema={schemaFor(schema.properties?.properties ?? {}, kind)}
          below={{ rest_system: <ConnectionInUse /> }}
        />
      ) : (
        <OwnBody />
      )}
      <SchemaForm path={[]} schema={{}} handledElsewhere={[...handledElsewhere, TEMPLATE, ...PROPERTIES]} />
    </>
  );
}
