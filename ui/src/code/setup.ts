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
import { asObject } from "../document/json";
import { useDocument } from "../document/store";
import { type KnownField, knownFields } from "../preview/fields";
import { usePreview } from "../preview/store";
import { functionsAt } from "./aggregates";
import { complete, SPECIAL_FIELDS, type Vocabulary } from "./completion";
import { helpOnHover } from "./help";
import { jinjaSpellings } from "./jinja";
import { highlighting, type Language } from "./languages";
import { formulaSpellings } from "./spelling";

export interface EditorSetup {
  language: Language;
  label: string;
  hint: string;
  multiline: boolean;
  /** The step whose incoming fields are offered. */
  step: string | null;
  /** Gives the fields to offer in their place, if any. */
  ownFields: () => KnownField[] | undefined;
}

function fieldsAt(step: string | null, language: Language): KnownField[] {
  const { preview } = usePreview.getState();
  // A formula can read what the formulas and rules above it have set.
  const made = language === "formula" ? knownFields(preview, step, "output") : [];
  return [...new Map([...made, ...knownFields(preview, step, "input")].map((field) => [field.path, field])).values()];
}

async function vocabularyOf({ step, language, multiline, ownFields }: EditorSetup): Promise<Vocabulary> {
  const fields = ownFields() ?? fieldsAt(step, language);
  const spell = language === "jinja" ? jinjaSpellings : formulaSpellings;
  return {
    fields,
    spellings: await spell([...fields, ...SPECIAL_FIELDS].map(({ path }) => path)),
    functions: functionsAt(step),
    params: [...asObject(useDocument.getState().pipeline.get("params")).keys()],
    isBody: multiline,
  };
}

/** The editor keeps no history of its own: undo belongs to the whole pipeline. */
export function extensionsFor(setup: EditorSetup): Extension {
  const { language, label, hint, multiline, step } = setup;
  const isScript = language === "js" || language === "rhai" || language === "drl";
  const completion = [
    {
      autocomplete: async (context: CompletionContext) => complete(context, language, await vocabularyOf(setup)),
    },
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
    isScript || language === "formula"
      ? [closeBrackets(), bracketMatching(), helpOnHover(() => functionsAt(step))]
      : [],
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
