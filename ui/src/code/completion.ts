import { type Completion, type CompletionContext, type CompletionResult, snippet } from "@codemirror/autocomplete";
import type { FunctionInfo } from "../bridge/contract";
import { literalOf } from "../preview/cells";
import type { KnownField } from "../preview/fields";
import { clipped } from "../widgets/words";
import { helpFor } from "./help";
import type { Language } from "./languages";
import { memberSpelling } from "./spelling";

export interface Vocabulary {
  fields: KnownField[];
  /** How the box writes each field. */
  spellings: ReadonlyMap<string, string>;
  functions: FunctionInfo[];
  params: string[];
  /** Whether a template is the body of a request. */
  isBody?: boolean;
}

export const SPECIAL_FIELDS: KnownField[] = [
  { path: "$recordId", kind: "number" },
  { path: "$environment", kind: "text" },
  { path: "$fileName", kind: "text" },
];

const NAME = /[\p{L}\d_$.]*/u;

/** What a request's body can hold besides fields, each with what it does. */
const OPERATORS: Record<string, string> = {
  "@concatjson": 'Repeats its JSON for each record of a batch, with commas between.\n\n[@concatjson({"id": {{id}}})]',
  "@concatjsonarr": "Makes a JSON list for each record of a batch.\n\n[@concatjsonarr({{id}}, {{qty}})]",
  "@concatxml": "Repeats its XML for each record of a batch.\n\n<all>@concatxml(<id>{{id}}</id>)</all>",
  "@sql_concat": "Repeats its statement for each record of a batch.\n\n@sql_concat(CALL add({{id}}))",
  "@sql_union": "Joins a query for each record with UNION.\n\n@sql_union(SELECT {{id}})",
  "@sql_unionall": "Joins a query for each record with UNION ALL.\n\n@sql_unionall(SELECT {{id}})",
  "#singleline": "Puts what it holds on one line.\n\n#singleline({{address}})",
  "#now": "The local time.\n\n#now(yyyy-MM-dd HH:mm)",
  "#utcnow": "The time in UTC.\n\n#utcnow(s)",
};

function fieldOption({ path, kind, sample }: KnownField, apply: Completion["apply"] = path): Completion {
  const detail = sample === undefined ? kind : clipped(literalOf(sample), 28);
  return { label: path, apply, detail, type: "property", boost: path.startsWith("$") ? -1 : 1 };
}

function functionOption(info: FunctionInfo): Completion {
  const { name, signature } = info;
  return {
    label: name,
    type: "function",
    detail: signature.replace(name, ""),
    info: () => helpFor(info),
    apply: snippet(`${name}(\${})`),
  };
}

function operatorIn(context: CompletionContext): CompletionResult | null {
  const word = context.matchBefore(/(?<!\w)[@#]\w*/);
  const options = Object.entries(OPERATORS).map(([label, info]) => ({ label, info, apply: snippet(`${label}(\${})`) }));
  return word && { from: word.from, options };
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

function inJinja(context: CompletionContext, known: Vocabulary): CompletionResult | null {
  const marker = context.matchBefore(/\{\{ ?[\p{L}\d_]*/u);
  if (!marker) return context.matchBefore(/\{\{[^{}]*/) ? null : inTemplate(context, known);
  const hasSpace = marker.text.startsWith("{{ ");
  const closing = /^\s*\}/.test(context.state.sliceDoc(context.pos)) ? "" : " }}";
  const option = (field: KnownField): Completion =>
    fieldOption(field, `${hasSpace ? "" : " "}${known.spellings.get(field.path)}${closing}`);
  return { from: marker.from + (hasSpace ? 3 : 2), options: known.fields.map(option) };
}

function inFormula(context: CompletionContext, known: Vocabulary): CompletionResult | null {
  const { fields, spellings, functions, params } = known;
  const word = context.matchBefore(NAME);
  if (!word || (word.text === "" && !context.explicit) || /^\d/.test(word.text)) return null;
  const options = [
    ...[...fields, ...SPECIAL_FIELDS].map((field) => fieldOption(field, spellings.get(field.path))),
    ...params.map((name) => ({ label: `params.${name}`, type: "variable" })),
    ...functions.map(functionOption),
  ];
  return { from: word.from, options };
}

/** In a script the record has a name of the author's choosing, so fields are offered after any `name.`. */
function inScript(context: CompletionContext, known: Vocabulary): CompletionResult | null {
  const { fields, spellings, functions, params } = known;
  const word = context.matchBefore(NAME);
  if (!word || (word.text === "" && !context.explicit) || /^[\d.]/.test(word.text)) return null;
  const dot = word.text.indexOf(".");
  if (dot < 0) return { from: word.from, options: functions.map(functionOption) };
  const from = word.from + dot + 1;
  if (word.text.startsWith("params.")) return { from, options: params.map((label) => ({ label, type: "variable" })) };
  const options = fields.map((field) =>
    fieldOption(field, (view, _, start, end) => {
      const insert = memberSpelling(spellings.get(field.path) ?? field.path);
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
  if (language === "template") return inTemplate(context, known) ?? (known.isBody ? operatorIn(context) : null);
  if (language === "jinja") return inJinja(context, known);
  if (language === "sql") return inTemplate(context, { ...known, fields: [] });
  if (language === "drl") return null;
  if (isInsideQuotes(context)) return null;
  return language === "formula" ? inFormula(context, known) : inScript(context, known);
}
