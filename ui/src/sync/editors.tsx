import { type ReactNode, useState } from "react";
import { SANDBOX } from "../connections/connections";
import { asObject, asText, isList, type Path } from "../document/json";
import { KeyedRows } from "../forms/collections";
import { RecordsEditor } from "../forms/RecordsEditor";
import { TextEditor } from "../forms/scalars";
import { type EditorProps, useSetting } from "../forms/scope";
import { Input, Select } from "../widgets/controls";
import { REST_SYSTEM, useConnection } from "./connection";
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
  const isSandbox = useConnection(REST_SYSTEM).settings.get("type") === SANDBOX;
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
  const namedAt = path[0] === "template" ? [...path.slice(0, -1), "system"] : REST_SYSTEM;
  const operations = asObject(useConnection(namedAt).settings.get("operations"));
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

export function SandboxEntitiesEditor({ path, schema }: EditorProps): ReactNode {
  const renderValue = (at: Path, key: string): ReactNode => (
    <div className="stack snug">
      <RecordsEditor path={at} schema={schema} label={key} required />
    </div>
  );
  return <KeyedRows path={path} noun="collection" blank={[]} stacked="" renderValue={renderValue} />;
}
