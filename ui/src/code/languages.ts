import { javascript } from "@codemirror/lang-javascript";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";

export type Language = "formula" | "rhai" | "js" | "drl" | "sql" | "template" | "jinja" | "field";

const RHAI_KEYWORD =
  /^(fn|let|const|if|else|switch|for|in|while|loop|do|until|break|continue|return|throw|try|catch)\b/;

const rhai = StreamLanguage.define({
  token(stream) {
    if (stream.match(/^\/\/.*/)) return "comment";
    if (stream.match(/^"(\\.|[^"\\])*"?/) || stream.match(/^`[^`]*`?/) || stream.match(/^'(\\.|[^'\\])'/)) {
      return "string";
    }
    if (stream.match(/^\d[\d_]*(\.\d+)?/) || stream.match(/^(true|false|null)\b/)) return "number";
    if (stream.match(RHAI_KEYWORD)) return "keyword";
    if (stream.match(/^[\p{L}_][\p{L}\d_]*/u)) return stream.peek() === "(" ? "variableName.function" : null;
    stream.next();
    return null;
  },
  languageData: { commentTokens: { line: "//" }, closeBrackets: { brackets: ["(", "[", "{", '"'] } },
});

const template = StreamLanguage.define({
  token(stream) {
    if (stream.match(/^\{\{[^{}]*\}\}/)) return "variableName.function";
    if (stream.match(/^\$\{[^{}]*\}/)) return "keyword";
    stream.next();
    return null;
  },
});

/** Enough of a language to colour it: its comments, quoted text, numbers and keywords. */
const coloured = (comment: RegExp, keyword: RegExp): Extension =>
  StreamLanguage.define({
    token(stream) {
      if (stream.match(comment)) return "comment";
      if (stream.match(/^(\$\{[^{}]*\}|[@$]\w+)/)) return "variableName.function";
      if (stream.match(/^('[^']*'?|"[^"]*"?)/)) return "string";
      if (stream.match(/^\d+(\.\d+)?/)) return "number";
      if (stream.match(keyword)) return "keyword";
      if (!stream.match(/^\w+/)) stream.next();
      return null;
    },
  });

const SQL_KEYWORD =
  /^(select|distinct|from|where|(left |right |inner )?join|on|(group|order) by|having|limit|union|with|as|and|or|not|in|is|null|like|between|case|when|then|else|end|insert|into|values|update|set|delete|call)\b/i;
const DRL_KEYWORD =
  /^(package|import|rule|when|then|end|salience|enabled|no-loop|activation-group|modify|update|if|else)\b/;

const GRAMMARS: Record<Exclude<Language, "field">, Extension> = {
  drl: coloured(/^\/\/.*/, DRL_KEYWORD),
  formula: rhai,
  jinja: template,
  js: javascript(),
  rhai,
  sql: coloured(/^--.*/, SQL_KEYWORD),
  template,
};

const colours = syntaxHighlighting(
  HighlightStyle.define([
    { tag: tags.keyword, class: "code-keyword" },
    { tag: [tags.string, tags.regexp], class: "code-string" },
    { tag: [tags.number, tags.bool, tags.null], class: "code-number" },
    { tag: [tags.function(tags.variableName), tags.function(tags.propertyName)], class: "code-function" },
    { tag: tags.comment, class: "muted" },
  ]),
);

export function highlighting(language: Language): Extension {
  if (language === "field") return [];
  return [GRAMMARS[language], colours];
}
