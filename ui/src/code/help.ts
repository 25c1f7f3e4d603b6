import type { Extension } from "@codemirror/state";
import { hoverTooltip } from "@codemirror/view";
import type { FunctionInfo } from "../bridge/contract";

/** What a function does, with an example and its result. */
export function helpFor({ signature, summary, example, result }: FunctionInfo): HTMLElement {
  const part = (tag: string, textContent: string): HTMLElement =>
    Object.assign(document.createElement(tag), { textContent });
  const help = Object.assign(document.createElement("div"), { className: "function-help" });
  help.append(
    part("strong", signature),
    part("p", summary.replaceAll("`", "")),
    part("pre", result ? `${example}\n→ ${result}` : example),
  );
  return help;
}

/** Shows a function's help while the pointer rests on a call of it. */
export const helpOnHover = (functions: () => FunctionInfo[]): Extension =>
  hoverTooltip(({ state }, position) => {
    const word = state.wordAt(position);
    const isCall = word && state.sliceDoc(word.to, word.to + 1) === "(";
    const info = isCall && functions().find(({ name }) => name === state.sliceDoc(word.from, word.to));
    return info ? { pos: word.from, end: word.to, above: true, create: () => ({ dom: helpFor(info) }) } : null;
  });
