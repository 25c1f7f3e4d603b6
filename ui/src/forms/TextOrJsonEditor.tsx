import { type ReactNode, useState } from "react";
import { asText, isList, isObject, type Json, parse } from "../document/json";
import { type EditorProps, useSetting } from "./scope";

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
  return (
    <textarea
      aria-label={label}
      className="mono"
      rows={rows}
      spellCheck={false}
      value={typed ?? asText(setting.value)}
      onChange={(event) => onChange(event.target.value)}
      onBlur={() => setTyped(null)}
    />
  );
}
