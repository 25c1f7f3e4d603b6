import type { EditorView } from "@codemirror/view";
import { jinjaSpellings } from "./jinja";
import type { Language } from "./languages";
import { spellingIn } from "./spelling";

export interface Box {
  view: EditorView;
  language: Language;
}

export const takesFields = (language: Language): boolean =>
  ["formula", "template", "jinja", "field", "js", "rhai", "drl"].includes(language);

let lastUsed: Box | undefined;

export const noteUse = (box: Box): void => void (lastUsed = box);

/** The box that the cursor was last in, if it is still on screen. */
export const boxInUse = (): Box | undefined => (lastUsed?.view.dom.isConnected ? lastUsed : undefined);

/** Puts text in place of a range, with the cursor `back` characters before its end. */
function put(view: EditorView, from: number, to: number, insert: string, back = 0): void {
  view.dispatch({ changes: { from, to, insert }, selection: { anchor: from + insert.length - back } });
  view.focus();
}

/** Inserts a field at a position, or else in place of the selection. A box for one field is filled with it. */
export async function insertField({ view, language }: Box, path: string, at?: number): Promise<void> {
  const { doc, selection } = view.state;
  // A new filter holds `true`, which only stands in for a condition.
  const replacesAll = language === "field" || (language === "formula" && doc.toString() === "true");
  const [from, to] = replacesAll ? [0, doc.length] : [at ?? selection.main.from, at ?? selection.main.to];
  const spelt =
    language === "jinja"
      ? `{{ ${(await jinjaSpellings([path])).get(path)} }}`
      : await spellingIn(language, path, doc.sliceString(0, from), doc.sliceString(to));
  if (view.state.doc === doc) put(view, from, to, spelt);
}

/** Puts a call around the selection. */
export function insertCall({ view }: Box, name: string): void {
  const { from, to } = view.state.selection.main;
  put(view, from, to, `${name}(${view.state.sliceDoc(from, to)})`, 1);
}
