import { type ReactNode, useState } from "react";
import { SANDBOX } from "../connections/connections";
import { asObject, asText, isList, isObject, type Json, parse, type Path, stringify } from "../document/json";
import { KeyedRows } from "../forms/collections";
import { RecordsEditor } from "../forms/RecordsEditor";
import { TextEditor } from "../forms/scalars";
import { type EditorProps, useSetting } from "../forms/scope";
import { ValueEditor } from "../forms/ValueEditor";
import { ProblemsAt } from "../problems/ProblemsAt";
import { Input, Select } from "../widgets/controls";
import { useConnection } from "./connection";
import { DatasetBrowser } from "./DatasetBrowser";

/** One field, or several with commas between them. */
export function KeyEditor({ path, label }: EditorProps): ReactNode {
  const setting = useSetting(path);
  const [typed, setTyped] = useState<string | null>(null);
  const written = isList(setting.value) ? setting.value.map(asText).join(", ") : asText(setting.value);
  const onChange = (text: string): void => {
    const names = text.split(",").flatMap((name) => name.trim() || []);
    setTyped(text);
    setting.type(names.length > 1 ? names : names[0]);
  };
  return (
    <Input
      label={label}
      className="mono"
      placeholder="e.g. id, or order, line"
      value={typed ?? written}
      onChange={onChange}
      onBlur={() => setTyped(null)}
    />
  );
}

export function DatasetEditor(props: EditorProps): ReactNode {
  const name = asText(useSetting(props.path).value);
  const isSandbox = useConnection().settings.get("type") === SANDBOX;
  const [isOpen, setOpen] = useState(false);
  const names = [name, `${name} (sandbox)`];
  return (
    <div className="row">
      <TextEditor {...props} />
      <button className="button" onClick={() => setOpen(true)}>
        Browse
      </button>
      {isOpen && <DatasetBrowser first={isSandbox ? names.toReversed() : names} onClose={() => setOpen(false)} />}
    </div>
  );
}

/** One of the operations of the step's connection. */
export function OperationPicker({ path, schema, label }: EditorProps): ReactNode {
  const setting = useSetting(path);
  const operations = asObject(useConnection().settings.get("operations"));
  const described = (name: string): string => {
    const operation = asObject(operations.get(name));
    return operations.has(name)
      ? `${name}: ${asText(operation.get("method"))} ${asText(operation.get("url"))}`
      : `${name} (missing)`;
  };
  const usual = typeof schema.default === "string" ? schema.default : undefined;
  const others = [...operations.keys()].filter((name) => name !== usual || name === setting.value);
  return (
    <Select
      label={label}
      value={asText(setting.value)}
      options={[["", usual ? described(usual) : "None"], ...others.map((name) => [name, described(name)] as const)]}
      onChange={(name) => setting.set(name || undefined)}
    />
  );
}

function JinjaLine({ path, label, required }: Omit<EditorProps, "schema">): ReactNode {
  const setting = useSetting(path);
  const onChange = (text: string): void => setting.type(text === "" && !required ? undefined : text);
  return <Input label={label} className="mono" value={asText(setting.value)} onChange={onChange} />;
}

interface TextOrJsonProps extends Pick<EditorProps, "path" | "label"> {
  rows?: number;
  /** Text stays text although it is JSON, and so keeps its lines. */
  keepsText?: boolean;
}

/** Text, or JSON if it is a record or a list. What was typed stays for as long as the box has the focus. */
export function TextOrJsonEditor({ path, label, rows = 4, keepsText = false }: TextOrJsonProps): ReactNode {
  const setting = useSetting(path);
  const [typed, setTyped] = useState<string | null>(null);
  const read = (text: string): Json | undefined => {
    try {
      const value = parse(text);
      return isObject(value) || isList(value) ? value : text;
    } catch {
      return text || undefined;
    }
  };
  const onChange = (text: string): void => {
    setTyped(text);
    setting.type(keepsText && typeof setting.value === "string" ? text : read(text));
  };
  const { value } = setting;
  return (
    <textarea
      aria-label={label}
      className="mono"
      rows={rows}
      spellCheck={false}
      value={typed ?? (isObject(value) || isList(value) ? stringify(value) : asText(value))}
      onChange={(event) => onChange(event.target.value)}
      onBlur={() => setTyped(null)}
    />
  );
}

function PayloadEditor({ path, label }: Pick<EditorProps, "path" | "label">): ReactNode {
  const { value } = useSetting(path);
  const parts = isList(value) ? [...value.keys()] : [...asObject(value).keys()];
  return (
    <>
      <ValueEditor {...{ path, label }}>
        <TextOrJsonEditor {...{ path, label }} />
      </ValueEditor>
      {parts.map((part) => (
        <ProblemsAt key={part} path={[...path, part]} />
      ))}
    </>
  );
}

/** A setting of an operation that may hold Jinja: a line, named lines, or a payload. */
export function JinjaEditor({ path, schema, label, required }: EditorProps): ReactNode {
  if (schema.type === "string") return <JinjaLine {...{ path, label, required }} />;
  if (schema.type !== "object") return <PayloadEditor {...{ path, label }} />;
  const renderValue = (at: Path, key: string): ReactNode => <JinjaLine path={at} label={key} required />;
  return (
    <KeyedRows
      path={path}
      noun={path.at(-1) === "headers" ? "header" : "parameter"}
      blank=""
      renderValue={renderValue}
    />
  );
}

export function SandboxEntitiesEditor({ path, schema }: EditorProps): ReactNode {
  const renderValue = (at: Path, key: string): ReactNode => (
    <div className="stack">
      <RecordsEditor path={at} schema={schema} label={key} required />
    </div>
  );
  return <KeyedRows path={path} noun="collection" blank={[]} stacked="" renderValue={renderValue} />;
}
