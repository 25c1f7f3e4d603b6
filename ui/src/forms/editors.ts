import type { ComponentType } from "react";
import { ConnectionPicker } from "../connections/ConnectionPicker";
import { SecretEditor } from "../connections/SecretEditor";
import { AssignmentsEditor, ColumnsEditor, MappingEditor } from "./fieldEditors";
import { RecordsEditor } from "./RecordsEditor";
import { RulesEditor } from "./RulesEditor";
import { ChoiceEditor, ExpressionEditor, FileEditor, ScriptEditor, SwitchEditor, TextEditor } from "./scalars";
import type { Schema } from "./schema";
import type { EditorProps } from "./scope";

export interface Editor {
  Control: ComponentType<EditorProps>;
  /** The control shows the problems of each entry beside that entry. */
  hasRows?: boolean;
}

/** The special editors, by the `x-editor` that a setting's schema names. */
const BY_KIND: Record<string, Editor> = {
  assignments: { Control: AssignmentsEditor, hasRows: true },
  columns: { Control: ColumnsEditor, hasRows: true },
  connection: { Control: ConnectionPicker },
  field: { Control: ExpressionEditor },
  formula: { Control: ExpressionEditor },
  "input-file": { Control: FileEditor },
  mapping: { Control: MappingEditor, hasRows: true },
  "output-file": { Control: FileEditor },
  records: { Control: RecordsEditor },
  rules: { Control: RulesEditor, hasRows: true },
  script: { Control: ScriptEditor },
  secret: { Control: SecretEditor },
  template: { Control: ExpressionEditor },
};

/** The editor of a setting, unless it is made of other settings. */
export function simpleEditorFor(schema: Schema): Editor | undefined {
  const special = BY_KIND[schema["x-editor"] ?? ""];
  if (special) return special;
  if (schema.enum) return { Control: ChoiceEditor };
  if (schema.type === "boolean") return { Control: SwitchEditor };
  if (schema.type === "string" || schema.type === "integer" || schema.type === "number") return { Control: TextEditor };
  return undefined;
}
