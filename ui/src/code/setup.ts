import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  type CompletionContext,
  startCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder, tooltips } from "@codemirror/view";
import { catalogue } from "../catalogue/store";
import { asObject } from "../document/json";
import { useDocument } from "../document/store";
import { knownFields } from "../preview/fields";
import { usePreview } from "../preview/store";
import { complete, type Vocabulary } from "./completion";
import { highlighting, type Language } from "./languages";

export interface EditorSetup {
  language: Language;
  label: string;
  hint: string;
  multiline: boolean;
  /** The step whose incoming fields are offered. */
  step: string | null;
}

function vocabularyAt(step: string | null, language: Language): Vocabulary {
  const { preview } = usePreview.getState();
  // A formula can read what the formulas and rules above it have set.
  const made = language === "formula" ? knownFields(preview, step, "output") : [];
  const fields = new Map([...made, ...knownFields(preview, step, "input")].map((field) => [field.path, field]));
  return {
    fields: [...fields.values()],
    functions: catalogue().functions,
    params: [...asObject(useDocument.getState().pipeline.get("params")).keys()],
  };
}

/** The editor keeps no history of its own: undo belongs to the whole pipeline. */
export function extensionsFor({ language, label, hint, multiline, step }: EditorSetup): Extension {
  const isScript = language === "js" || language === "rhai" || language === "drl";
  const completion = [
    { autocomplete: (context: CompletionContext) => complete(context, language, vocabularyAt(step, language)) },
  ];
  return [
    EditorView.cspNonce.of(document.getElementById("style-nonce")?.nonce ?? ""),
    EditorView.contentAttributes.of({ "aria-label": label }),
    EditorView.lineWrapping,
    highlighting(language),
    placeholder(hint),
    tooltips({ parent: document.body }),
    autocompletion({ icons: false }),
    EditorState.languageData.of(() => completion),
    isScript || language === "formula" ? [closeBrackets(), bracketMatching()] : [],
    isScript ? [lineNumbers(), indentOnInput()] : [],
    // An empty box for a field lists the fields, as a menu would.
    language === "field"
      ? EditorView.domEventHandlers({ click: (_, view) => void (view.state.doc.length === 0 && startCompletion(view)) })
      : [],
    keymap.of([
      { key: "Tab", run: acceptCompletion },
      ...(multiline ? [] : [{ key: "Enter", run: () => true }]),
      ...closeBracketsKeymap,
      ...defaultKeymap,
    ]),
  ];
}
