import type { ComponentType } from "react";
import { ConnectionPicker } from "../connections/ConnectionPicker";
import { DatabaseNameEditor } from "../connections/databases";
import { DatabaseUrlEditor } from "../connections/DatabaseUrlEditor";
import { SecretEditor } from "../connections/SecretEditor";
import { DtlEditor } from "../dtl/DtlEditor";
import { SourceFileEditor } from "../sources/SourceFileEditor";
import { DatasetEditor, KeyEditor, OperationPicker, SandboxEntitiesEditor } from "../sync/editors";
import { OperationEditor } from "../sync/OperationEditor";
import { TemplateEditor } from "./request/TemplateEditor";
import { AssignmentsEditor, ColumnsEditor } from "./fieldEditors";
import { FormulaEditor } from "./FormulaEditor";
import { IriEditor } from "./IriEditor";
import { MappingEditor } from "./mapping/MappingEditor";
import { RecordsEditor } from "./RecordsEditor";
import { BatchSizeEditor } from "./request/BatchSizeEditor";
import { RulesEditor } from "./RulesEditor";
import {
  ChoiceEditor,
  ExpressionEditor,
  FileEditor,
  ScriptEditor,
  SqlEditor,
  SwitchEditor,
  TextEditor,
} from "./scalars";
import type { Schema } from "./schema";
import type { EditorProps } from "./scope";
import { FieldPairsEditor, RoutesEditor, StepEditor } from "./wiredEditors";

export interface Editor {
  Control: ComponentType<EditorProps>;
  /** The control shows the problems of each entry beside that entry. */
  hasRows?: boolean;
  /** The schema's help is for those who write the file by hand. */
  explainsItself?: boolean;
}

/** The special editors, by the `x-editor` that a setting's schema names. */
const BY_KIND: Record<string, Editor> = {
  assignments: { Control: AssignmentsEditor, hasRows: true },
  "batch-size": { Control: BatchSizeEditor },
  columns: { Control: ColumnsEditor, hasRows: true },
  connection: { Control: ConnectionPicker, explainsItself: true },
  dtl: { Control: DtlEditor, hasRows: true, explainsItself: true },
  field: { Control: ExpressionEditor },
  "field-pairs": { Control: FieldPairsEditor, hasRows: true },
  file: { Control: FileEditor },
  formula: { Control: FormulaEditor },
  "input-file": { Control: SourceFileEditor },
  iri: { Control: IriEditor },
  jinja: { Control: OperationEditor, hasRows: true },
  mapping: { Control: MappingEditor, hasRows: true, explainsItself: true },
  "output-file": { Control: FileEditor },
  records: { Control: RecordsEditor },
  routes: { Control: RoutesEditor, hasRows: true },
  rules: { Control: RulesEditor, hasRows: true },
  "sandbox-entities": { Control: SandboxEntitiesEditor, hasRows: true },
  script: { Control: ScriptEditor },
  secret: { Control: SecretEditor, explainsItself: true },
  sql: { Control: SqlEditor },
  "sql-column": { Control: DatabaseNameEditor },
  "sql-schema": { Control: DatabaseNameEditor },
  "sql-table": { Control: DatabaseNameEditor },
  "sql-url": { Control: DatabaseUrlEditor, explainsItself: true },
  step: { Control: StepEditor },
  "sync-dataset": { Control: DatasetEditor },
  "sync-key": { Control: KeyEditor },
  "sync-operation": { Control: OperationPicker },
  template: { Control: TemplateEditor },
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
