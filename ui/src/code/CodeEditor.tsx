import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { Annotation } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { asText, type Path } from "../document/json";
import { useDocument } from "../document/store";
import { useSetting, useStepId } from "../forms/scope";
import type { KnownField } from "../preview/fields";
import { problemsAt, toUnits, useProblems } from "../problems/problems";
import { type DroppedField, useFieldDrop } from "./fieldDrag";
import { insertField, noteUse, takesFields } from "./insert";
import { jinjaStep } from "./jinja";
import type { Language } from "./languages";
import { extensionsFor } from "./setup";

/** Marks a change that came from the document, such as an undo, so that it is not sent back as an edit. */
const fromDocument = Annotation.define<boolean>();

interface CodeEditorProps {
  path: Path;
  language: Language;
  label: string;
  hint?: string;
  multiline?: boolean;
  required?: boolean;
  /** What it reads, if not the record. */
  fields?: KnownField[];
}

/** Edits the text setting at `path`, and underlines its problems. */
export function CodeEditor(props: CodeEditorProps): ReactNode {
  const { path, language, label, hint = "", multiline = false, required = true, fields } = props;
  const step = useStepId();
  const fieldsOf = useDocument((state) => (language === "jinja" ? jinjaStep(state) : step));
  const setting = useSetting(path);
  const text = asText(setting.value);
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | null>(null);

  const currentText = useEffectEvent(() => text);
  const ownFields = useEffectEvent(() => fields);
  const onTyped = useEffectEvent((typed: string) => setting.type(typed === "" && !required ? undefined : typed));

  useLayoutEffect(() => {
    if (!host.current) return;
    const editor = new EditorView({
      parent: host.current,
      doc: currentText(),
      extensions: [
        extensionsFor({ language, label, hint, multiline, step: fieldsOf, ownFields: () => ownFields() }),
        EditorView.domEventObservers({
          focus: (_, used) => takesFields(language) && noteUse({ view: used, language }),
        }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((change) => change.annotation(fromDocument)))
            onTyped(state.doc.toString());
        }),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, [language, label, hint, multiline, fieldsOf]);

  useLayoutEffect(() => {
    const editor = view.current;
    if (!editor || editor.state.doc.toString() === text) return;
    const insert = editor.state.toText(text);
    editor.dispatch({
      changes: { from: 0, to: editor.state.doc.length, insert },
      selection: { anchor: Math.min(editor.state.selection.main.head, insert.length) },
      annotations: fromDocument.of(true),
    });
  }, [text]);

  const drop = ({ path: field, x, y }: DroppedField): void => {
    const editor = view.current;
    if (editor) void insertField({ view: editor, language }, field, editor.posAtCoords({ x, y }, false));
  };
  useFieldDrop(host, fieldsOf !== null && !fields && takesFields(language) ? drop : null);

  const all = useProblems();
  const underline = useEffectEvent(() => {
    const editor = view.current;
    if (!editor) return;
    const diagnostics = problemsAt(all, step, path).flatMap(({ range, severity, message }): Diagnostic[] => {
      if (!range) return [];
      const [from, to] = toUnits(editor.state.doc.toString(), range);
      return [{ from, to, severity, message }];
    });
    editor.dispatch(setDiagnostics(editor.state, diagnostics));
  });
  useEffect(() => underline(), [all, language]);

  const faulty = problemsAt(all, step, path).some(({ severity }) => severity === "error");
  return <div ref={host} className="code" data-language={language} data-multiline={multiline} data-faulty={faulty} />;
}
