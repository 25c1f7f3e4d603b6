import type { Problem } from "../bridge/contract";
import { select } from "../document/store";
import { showSettingsFor } from "../inspector/pipelineTab";
import { toUnits } from "./problems";

/** Selects the problem's step and puts the cursor in the nearest control to its setting, on the faulty text. */
export function reveal({
  step,
  setting,
  range,
  in_key: inKey,
}: Pick<Problem, "step" | "setting"> & Partial<Problem>): void {
  select(step === null ? [] : [step]);
  if (step === null) showSettingsFor(setting);
  requestAnimationFrame(async () => {
    const field = setting
      .map((_, depth) => setting.slice(0, depth + 1).join("/"))
      .map((path) => document.querySelector(`.inspector [data-setting="${CSS.escape(path)}"]`))
      .findLast((element) => element !== null);
    field?.scrollIntoView({ block: field.clientHeight > 300 ? "start" : "center" });
    const controls = [...(field?.querySelectorAll<HTMLElement>("input, select, textarea, .cm-content") ?? [])];
    // A row starts with the box for its name, which is meant only by a problem with the key.
    const control = controls.find((own) => Boolean(own.closest(".name-input")) === Boolean(inKey)) ?? controls[0];
    control?.focus();
    const { EditorView } = await import("@codemirror/view");
    const editor = control?.matches(".cm-content") && EditorView.findFromDOM(control);
    if (!editor || !range) return;
    const [anchor, head] = toUnits(editor.state.doc.toString(), range);
    editor.dispatch({ selection: { anchor, head }, scrollIntoView: true });
  });
}
