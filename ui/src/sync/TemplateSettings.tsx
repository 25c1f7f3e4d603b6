import type { ReactNode } from "react";
import { presetsOf } from "../catalogue/presets";
import { stepInfo } from "../catalogue/store";
import { asText } from "../document/json";
import { edit } from "../document/store";
import { Field } from "../forms/Field";
import type { Schema } from "../forms/schema";
import { SchemaForm } from "../forms/SchemaForm";
import { useSetting, withSetting } from "../forms/scope";
import { Select } from "../widgets/controls";
import { REST_SYSTEM } from "./connection";
import { ConnectionInUse } from "./ConnectionInUse";
import { COPY_ALL, OwnTemplate } from "./OwnTemplate";
import { SampleConflicts } from "./SampleConflicts";

export const TEMPLATE = "template";

const PROPERTIES = ["properties"];
const OWN_BODY = "own";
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

/** The form of the `template` step, which depends on the template. `handledElsewhere` are the keys of every step. */
export function TemplateSettings({ id, handledElsewhere }: { id: string; handledElsewhere: string[] }): ReactNode {
  const name = asText(useSetting([TEMPLATE]).value);
  const info = stepInfo(TEMPLATE);
  const presets = info ? presetsOf(info) : [];
  const schema = (info?.schema ?? {}) as Schema;
  const kind = /^transform-(\w+)-rest$/.exec(name)?.[1];
  const choose = (wanted: string): void =>
    edit((pipeline) => withSetting(pipeline, id, [TEMPLATE], wanted === OWN_BODY ? [COPY_ALL] : wanted));
  return (
    <>
      {kind === "share" && <SampleConflicts step={id} />}
      <Field path={kind ? [TEMPLATE] : [OWN_BODY]} label="What it does">
        <Select
          label="What it does"
          value={kind ? name : OWN_BODY}
          options={[
            ...presets.map(({ template, title }) => [template, title] as const),
            [OWN_BODY, "A template of my own"],
          ]}
          onChange={choose}
        />
      </Field>
      {kind ? (
        <SchemaForm
          path={PROPERTIES}
          schema={schemaFor(schema.properties?.properties ?? {}, kind)}
          below={{ rest_system: <ConnectionInUse namedAt={REST_SYSTEM} /> }}
        />
      ) : (
        <OwnTemplate rest={schema.properties?.[TEMPLATE]?.["x-rest"] ?? {}} />
      )}
      <SchemaForm path={[]} schema={{}} handledElsewhere={[...handledElsewhere, TEMPLATE, ...PROPERTIES]} />
    </>
  );
}
