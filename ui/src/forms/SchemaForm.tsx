import { X } from "lucide-react";
import { Fragment, type ReactNode, useContext } from "react";
import { asList, asObject, asText, isList, isObject, type Path, withEntry } from "../document/json";
import { problemsAt, useProblems } from "../problems/problems";
import { ProblemsAt } from "../problems/ProblemsAt";
import { AddButton, IconButton, Select } from "../widgets/controls";
import { Fold } from "../widgets/surfaces";
import { humanised } from "../widgets/words";
import { KeyedRows, ListRows } from "./collections";
import { type Editor, simpleEditorFor } from "./editors";
import { Field } from "./Field";
import { FieldAdder } from "./FieldAdder";
import { useIdleSettings } from "./idleSettings";
import { blankOf, defaultOf, type Schema, valuesOf, variantsOf } from "./schema";
import { BelowSettings, type EditorProps, useInherited, useSetting, useStepId } from "./scope";
import { repeats, titleOf } from "./titles";
import { ValueEditor } from "./ValueEditor";

function ListEditor({ path, schema, label }: EditorProps): ReactNode {
  const item = schema.items ?? {};
  const { Control, hasRows = false } = editorFor(item);
  const renderItem = (at: Path): ReactNode => <Control path={at} schema={item} label={label} required />;
  const adder = item["x-editor"] === "field" && <FieldAdder path={path} label={label} />;
  return <ListRows path={path} blank={blankOf(item)} renderItem={renderItem} nested={hasRows} adder={adder} />;
}

function MapEditor({ path, schema, required }: EditorProps): ReactNode {
  const item = valuesOf(schema);
  const { Control } = editorFor(item);
  const renderValue = (at: Path, key: string): ReactNode => <Control path={at} schema={item} label={key} required />;
  return (
    <KeyedRows
      path={path}
      noun={humanised(String(path.at(-1)))
        .toLowerCase()
        .replace(/.*properties$/, "property")
        .replace(/(?<=x)es$|s$/, "")}
      blank={blankOf(item)}
      renderValue={renderValue}
      keepEmpty={required}
    />
  );
}

/** An object that is written for short as its one required value and then an object of the rest. */
function ShortPairEditor({ path, schema, label }: EditorProps): ReactNode {
  const [first, rest, ...more] = asList(useSetting(path).value);
  const [key = ""] = schema.required ?? [];
  // The boxes would not show anything else, and would then overwrite it.
  if (typeof first !== "string" || !isObject(rest) || more.length > 0) return <ValueEditor path={path} label={label} />;
  const own = schema.properties?.[key] ?? {};
  return (
    <div className="card stack">
      <SchemaField path={[...path, 0]} schema={{ ...own, title: titleOf(key, own) }} required />
      <SchemaForm path={[...path, 1]} schema={schema} handledElsewhere={[key]} />
    </div>
  );
}

function GroupEditor({ path, schema, label, required }: EditorProps): ReactNode {
  const setting = useSetting(path);
  if (isList(setting.value)) return <ShortPairEditor {...{ path, schema, label, required }} />;
  if (setting.value === undefined && !required) {
    // The first of the verbs would make a delete that posts.
    const blank = path.at(-1) === "delete" ? withEntry(asObject(blankOf(schema)), "method", "DELETE") : blankOf(schema);
    return <AddButton onClick={() => setting.set(blank)}>Set up</AddButton>;
  }
  return (
    <div className="card stack">
      <SchemaForm path={path} schema={schema} />
    </div>
  );
}

const NONE = "$none";

/** A choice of `type`, and the settings of the type that is chosen. */
export function VariantEditor({ path, schema, label, required }: EditorProps): ReactNode {
  const setting = useSetting(path);
  const variants = variantsOf(schema) ?? new Map<string, Schema>();
  const fallback = defaultOf(schema);
  const tag = asText(asObject(setting.value ?? fallback).get("type"));
  const variant = variants.get(tag);
  const options = [...variants].map(([name, { title }]) => [name, title ?? humanised(name)] as const);
  const isInherited = useInherited(path) !== undefined;
  const unset: [string, string][] = isInherited
    ? [
        ["", "As usual"],
        [NONE, "None"],
      ]
    : [["", "None"]];
  const choose = (name: string): void => {
    const chosen = variants.get(name);
    setting.set(name === NONE ? null : chosen && blankOf(chosen));
  };
  return (
    <>
      <Select
        label={label}
        value={isInherited && setting.value === null ? NONE : tag}
        options={required || fallback !== undefined ? options : [...unset, ...options]}
        onChange={choose}
      />
      <ProblemsAt path={[...path, "type"]} />
      {variant && (
        <div className="stack">
          <SchemaForm path={path} schema={variant} handledElsewhere={["type"]} />
        </div>
      )}
    </>
  );
}

function editorFor(schema: Schema): Editor {
  const simple = simpleEditorFor(schema);
  if (simple) return simple;
  if (variantsOf(schema)) return { Control: VariantEditor, hasRows: true };
  if (schema.properties) return { Control: GroupEditor, hasRows: true };
  if (schema.type === "array") return { Control: ListEditor, hasRows: true };
  if (schema.type === "object") return { Control: MapEditor, hasRows: true };
  return { Control: ValueEditor };
}

export function SchemaField({ path, schema, required }: Omit<EditorProps, "label">): ReactNode {
  const setting = useSetting(path);
  const label = titleOf(String(path.at(-1)), schema);
  const { Control, hasRows, explainsItself } = editorFor(schema);
  const isGroup = Control === GroupEditor;
  const rows = isList(setting.value) ? [...asList(setting.value).keys()] : [...asObject(setting.value).keys()];
  const shownGroup = isGroup && (required || setting.value !== undefined);
  const remove = <IconButton icon={X} label={`Remove ${label}`} onClick={() => setting.set(undefined)} />;
  return (
    <Field
      path={path}
      label={label}
      help={explainsItself || repeats(label, schema.description) ? undefined : schema.description}
      helpFirst={hasRows || schema["x-choices"] !== undefined || schema["x-editor"] === "records"}
      except={hasRows ? [...rows, ...(shownGroup ? Object.keys(schema.properties ?? {}) : [])] : []}
      action={shownGroup && !required && remove}
    >
      <Control path={path} schema={schema} label={label} required={required} />
    </Field>
  );
}

/** A key that the schema does not know. It stays in the file until the user renames or removes it. */
function UnknownSetting({ path }: { path: Path }): ReactNode {
  const setting = useSetting(path);
  const key = String(path.at(-1));
  return (
    <div className="field" data-setting={path.join("/")}>
      <div className="field-label">
        <code>{key}</code>
        <IconButton icon={X} label={`Remove ${key}`} onClick={() => setting.set(undefined)} />
      </div>
      <ValueEditor path={path} label={key} />
      <ProblemsAt path={path} />
    </div>
  );
}

/** Editors of what a step does, which is not to be folded out of sight once it is set. */
const CODE = ["script", "input-file"];

interface SchemaFormProps {
  path: Path;
  schema: Schema;
  /** Keys of the same object that other controls edit. */
  handledElsewhere?: readonly string[];
  /** What to show right below a setting, by its key. */
  below?: Record<string, ReactNode>;
}

/** The settings of one object, with the advanced ones folded away. */
export function SchemaForm({ path, schema, handledElsewhere = [], below }: SchemaFormProps): ReactNode {
  const present = asObject(useSetting(path).value);
  const problems = problemsAt(useProblems(), useStepId(), path);
  const properties = new Map(Object.entries(schema.properties ?? {}));
  const [{ idle, unlikely }, belowAny] = [useIdleSettings(schema, present), useContext(BelowSettings)];
  // A long list of columns would bury what follows it.
  const isLong = (key: string): number => Number(properties.get(key)?.["x-editor"] === "columns");
  const keys = [...properties.keys()]
    .filter((key) => !handledElsewhere.includes(key) && !idle.includes(key))
    .toSorted((a, b) => isLong(a) - isLong(b));
  const rare = keys.filter((key) => properties.get(key)?.["x-advanced"] || unlikely.includes(key));
  // One box to tick takes no more room than the fold that would hide it.
  const advanced = rare.length === 1 && properties.get(rare[0] ?? "")?.type === "boolean" ? [] : rare;
  const advancedInUse = advanced.filter((key) => present.has(key)).length;
  const unknown = [...present.keys()].filter((key) => !properties.has(key) && !handledElsewhere.includes(key));
  const renderField = (key: string): ReactNode => (
    <Fragment key={key}>
      <SchemaField
        path={[...path, key]}
        schema={properties.get(key) ?? {}}
        required={schema.required?.includes(key) ?? false}
      />
      {below?.[key]}
      {belowAny[[...path, key].join("/")]}
    </Fragment>
  );
  return (
    <>
      {unknown.map((key) => (
        <UnknownSetting key={key} path={[...path, key]} />
      ))}
      {keys.filter((key) => !advanced.includes(key)).map(renderField)}
      {advanced.length > 0 && (
        <Fold
          title="More settings"
          remark={advancedInUse > 0 ? `${advancedInUse} set` : undefined}
          startOpen={advanced.some((key) => present.has(key) && CODE.includes(properties.get(key)?.["x-editor"] ?? ""))}
          holdOpen={problems.some(({ setting }) => advanced.includes(setting[path.length] ?? ""))}
        >
          {advanced.map(renderField)}
        </Fold>
      )}
    </>
  );
}
