import { type Completion, type CompletionContext, type CompletionResult, snippet } from "@codemirror/autocomplete";
import type { FunctionInfo } from "../bridge/contract";
import { literalOf } from "../preview/cells";
import type { KnownField } from "../preview/fields";
import { clipped } from "../widgets/words";
import type { Language } from "./languages";

export interface Vocabulary {
  fields: KnownField[];
  functions: FunctionInfo[];
  params: string[];
}

const SPECIAL_FIELDS: KnownField[] = [
  { path: "$recordId", kind: "number" },
  { path: "$environment", kind: "text" },
  { path: "$fileName", kind: "text" },
];

const PLAIN_PATH = /^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$/;
const NAME = /[\p{L}\d_$.]*/u;

const bracketed = (path: string): string => `[${JSON.stringify(path)}]`;

/** How a formula spells a field: by name where it can, else through `record`. */
export const formulaSpelling = (path: string): string => (PLAIN_PATH.test(path) ? path : `record${bracketed(path)}`);

function fieldOption({ path, kind, sample }: KnownField, apply: Completion["apply"] = path): Completion {
  const detail = sample === undefined ? kind : clipped(literalOf(sample), 28);
  return { label: path, apply, detail, type: "property", boost: path.startsWith("$") ? -1 : 1 };
}

function functionOption({ name, signature, summary, example, result }: FunctionInfo): Completion {
  return {
    label: name,
    type: "function",
    detail: signature.replace(name, ""),
    info: `${summary}\n\n${example}\n→ ${result}`,
    apply: snippet(`${name}(\${})`),
  };
}

function inTemplate(context: CompletionContext, { fields, params }: Vocabulary): CompletionResult | null {
  const next = context.state.sliceDoc(context.pos, context.pos + 1);
  const marker = context.matchBefore(/\{\{[^{}]*/);
  if (marker) {
    const closing = next === "}" ? "" : "}}";
    const options = [...fields, ...SPECIAL_FIELDS].map((field) => fieldOption(field, field.path + closing));
    return { from: marker.from + 2, options };
  }
  const param = context.matchBefore(/\$\{\w*/);
  const options = params.map((label) => ({ label, apply: next === "}" ? label : `${label}}`, type: "variable" }));
  return param && { from: param.from + 2, options };
}

function inFormula(context: CompletionContext, { fields, functions, params }: Vocabulary): CompletionResult | null {
  const word = context.matchBefore(NAME);
  if (!word || (word.text === "" && !context.explicit) || /^\d/.test(word.text)) return null;
  const options = [
    ...[...fields, ...SPECIAL_FIELDS].map((field) => fieldOption(field, formulaSpelling(field.path))),
    ...params.map((name) => ({ label: `params.${name}`, type: "variable" })),
    ...functions.map(functionOption),
  ];
  return { from: word.from, options };
}

/** In a script the record has a name of the author's choosing, so fields are offered after any `name.`. */
function inScript(context: CompletionContext, { fields, functions, params }: Vocabulary): CompletionResult | null {
  const word = context.matchBefore(NAME);
  if (!word || (word.text === "" && !context.explicit) || /^[\d.]/.test(word.text)) return null;
  const dot = word.text.indexOf(".");
  if (dot < 0) return { from: word.from, options: functions.map(functionOption) };
  const from = word.from + dot + 1;
  if (word.text.startsWith("params.")) return { from, options: params.map((label) => ({ label, type: "variable" })) };
  const options = fields.map((field) =>
    PLAIN_PATH.test(field.path)
      ? fieldOption(field)
      : fieldOption(field, (view, _, start, end) => {
          const insert = bracketed(field.path);
          view.dispatch({
            changes: { from: start - 1, to: end, insert },
            selection: { anchor: start - 1 + insert.length },
          });
        }),
  );
  return { from, options };
}

function isInsideQuotes({ state, pos }: CompletionContext): boolean {
  const before = state.sliceDoc(state.doc.lineAt(pos).from, pos);
  return /["'`]/.test(before.replace(/"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|`[^`]*`/g, ""));
}

export function complete(context: CompletionContext, language: Language, known: Vocabulary): CompletionResult | null {
  if (language === "field") return { from: 0, options: known.fields.map((field) => fieldOption(field)) };
  if (language === "template") return inTemplate(context, known);
  if (language === "sql") return inTemplate(context, { ...known, fields: [] });
  if (language === "drl") return null;
  if (isInsideQuotes(context)) return null;
  return language === "formula" ? inFormula(context, known) : inScript(context, known);
}
