import { FolderOpen } from "lucide-react";
import { type ReactNode, useState } from "react";
import { bridge } from "../bridge/bridge";
import { CodeEditor } from "../code/LazyCodeEditor";
import { ScriptResult } from "../code/LiveResult";
import { asText, Digits, isNumeral, type Json } from "../document/json";
import { useDocument } from "../document/store";
import { Checkbox, IconButton, Input, NameInput, Select } from "../widgets/controls";
import { Prose } from "../widgets/surfaces";
import { humanised } from "../widgets/words";
import { readLiteral, writeLiteral } from "./literal";
import { defaultOf, type Schema } from "./schema";
import { type EditorProps, useInherited, useSetting } from "./scope";

/** These apply once they are whole, or a preview would take the credentials to every half-typed host. */
const ADDRESSES = ["base_url", "token_url", "proxy"];

/** Any other choice that is left out is worked out from the data. */
const UNSET_MEANS_NONE = ["combine", "sql_dialect"];

/** The default that applies to an empty box, or else an example marked as one. */
function hintOf(schema: Schema): string {
  const [example] = schema.examples ?? [];
  return asText(defaultOf(schema)) || (typeof example === "string" ? `e.g. ${example}` : "");
}

export function TextEditor({ path, schema, label, required }: EditorProps): ReactNode {
  const setting = useSetting(path);
  const isNumeric = schema.type === "integer" || schema.type === "number";
  const read = (text: string): Json | undefined => {
    if (text === "" && !required) return undefined;
    // Anything else stays text: it may be a ${parameter}, and the check names it if it is not.
    return isNumeric && isNumeral(text) ? new Digits(text) : text;
  };
  const shown = { value: asText(setting.value), placeholder: asText(useInherited(path)) || hintOf(schema) };
  const onChange = (text: string): void => setting.type(read(text));
  if (ADDRESSES.includes(String(path.at(-1)))) {
    return <NameInput label={label} {...shown} mayBeEmpty onCommit={(text) => setting.set(read(text))} />;
  }
  if (path.at(-1) === "description" || shown.value.includes("\n")) {
    return <textarea aria-label={label} rows={3} {...shown} onChange={(event) => onChange(event.target.value)} />;
  }
  return <Input label={label} {...shown} onChange={onChange} />;
}

/** Edits a value of any kind. What was typed stays on screen for as long as it means the value that is set. */
export function LiteralEditor({ path, label }: Pick<EditorProps, "path" | "label">): ReactNode {
  const setting = useSetting(path);
  const [typed, setTyped] = useState("");
  const written = writeLiteral(setting.value);
  return (
    <Input
      label={label}
      className={setting.value instanceof Digits ? "code-number" : undefined}
      value={writeLiteral(readLiteral(typed)) === written ? typed : written}
      onChange={(text) => {
        setTyped(text);
        setting.type(readLiteral(text));
      }}
    />
  );
}

export function ChoiceEditor({ path, schema, label, required }: EditorProps): ReactNode {
  const setting = useSetting(path);
  const fallback = asText(useInherited(path) ?? defaultOf(schema));
  const chosen = asText(setting.value) || fallback;
  const options = (schema.enum ?? []).map((value) => [value, humanised(value)] as const);
  const description = schema["x-choices"]?.[chosen];
  return (
    <>
      <Select
        label={label}
        value={chosen}
        options={
          fallback === "" && !required
            ? [["", UNSET_MEANS_NONE.includes(String(path.at(-1))) ? "None" : "Automatic"], ...options]
            : options
        }
        onChange={(value) => setting.set(value === fallback && !required ? undefined : value)}
      />
      {description && description !== `${humanised(chosen)}.` && (
        <p className="help">
          <Prose text={description} />
        </p>
      )}
    </>
  );
}

export function SwitchEditor({ path, schema, label, required }: EditorProps): ReactNode {
  const setting = useSetting(path);
  // Without a default, the step works it out.
  const fallback = useInherited(path) ?? defaultOf(schema) ?? (required ? false : undefined);
  const shown = setting.value ?? fallback;
  if (typeof shown === "boolean" && fallback !== undefined) {
    return (
      <div className="switch">
        <Checkbox checked={shown} onChange={(isOn) => setting.set(isOn === fallback && !required ? undefined : isOn)}>
          {label}
        </Checkbox>
      </div>
    );
  }
  return (
    <Select
      label={label}
      value={asText(shown)}
      options={[...(fallback === undefined ? [["", "Automatic"] as const] : []), ["true", "Yes"], ["false", "No"]]}
      onChange={(text) => setting.set(text === asText(fallback) && !required ? undefined : text === "true")}
    />
  );
}

export function FileEditor({ onChosen, ...props }: EditorProps & { onChosen?: (path: string) => void }): ReactNode {
  const setting = useSetting(props.path);
  const browse = async (): Promise<void> => {
    const chosen = await bridge.choosePath(useDocument.getState().folder, props.schema["x-editor"] !== "output-file");
    if (chosen !== null) (onChosen ?? setting.set)(chosen);
  };
  return (
    <div className="row">
      <TextEditor {...props} />
      <IconButton icon={FolderOpen} label="Browse" onClick={() => void browse()} />
    </div>
  );
}

export function ExpressionEditor({ path, schema, label, required }: EditorProps): ReactNode {
  if (ADDRESSES.includes(String(path.at(-1)))) return <TextEditor {...{ path, schema, label, required }} />;
  const kind = schema["x-editor"];
  const language = kind === "template" || kind === "field" ? kind : "formula";
  const multiline = language === "template" && path.at(-1) === "body";
  return (
    <CodeEditor
      {...{ path, language, label, required, multiline }}
      hint={hintOf(schema) || (language === "field" ? "Choose or drop a field" : "")}
    />
  );
}

export function ScriptEditor({ path, label, required }: EditorProps): ReactNode {
  const chosen = useSetting([...path.slice(0, -1), "language"]).value === "rhai" ? "rhai" : "js";
  const language = path.at(-1) === "drl" ? "drl" : chosen;
  const isUnused = useSetting(path).value === undefined && language === "drl";
  return (
    <>
      <CodeEditor {...{ path, language, label, required }} multiline />
      {!isUnused && <ScriptResult />}
    </>
  );
}

export function SqlEditor({ path, schema, label, required }: EditorProps): ReactNode {
  return <CodeEditor {...{ path, label, required }} language="sql" hint={hintOf(schema)} multiline />;
}
