import type { Group } from "../app/command";
import { stepInfo } from "../catalogue/store";
import { findStep, stepsOf, typeOf } from "../document/pipeline";
import { selectedStep, useDocument } from "../document/store";
import { addNote, fitsInWire, quickAdd } from "./adding";
import { copy, cut, duplicate, paste } from "./clipboard";
import { goToStep, hasSelection, removeSelection, selectAll, tidy } from "./selection";
import { selectedWires } from "./store";
import { showEverything, zoomIn, zoomOut } from "./view";
import { toggleMinimap } from "./ViewControls";
import { spliceSelected, unwireSelected, wireFromSelected } from "./wires";

export const hasSteps = (): boolean => stepsOf(useDocument.getState().pipeline).length > 0;

const hasOneStep = (): boolean => selectedStep(useDocument.getState()) !== undefined;

function canSplice(): boolean {
  const state = useDocument.getState();
  const step = findStep(state.pipeline, selectedStep(state) ?? "");
  return step !== undefined && fitsInWire(stepInfo(typeOf(step)));
}

const onSelection = { onCanvas: true, enabled: hasSelection };

export const EDITING: Group = {
  cut: { label: "Cut", keys: ["Mod+X"], ...onSelection, run: cut },
  copy: { label: "Copy", keys: ["Mod+C"], ...onSelection, run: copy },
  paste: { label: "Paste", keys: ["Mod+V"], onCanvas: true, run: paste },
  duplicate: { label: "Duplicate", keys: ["Mod+D"], ...onSelection, run: duplicate },
  delete: {
    label: "Delete",
    keys: ["Delete", "Backspace"],
    onCanvas: true,
    enabled: () => hasSelection() || selectedWires().length > 0,
    run: removeSelection,
  },
  "select-all": { label: "Select every step", keys: ["Mod+A"], onCanvas: true, enabled: hasSteps, run: selectAll },
};

export const ADDING: Group = {
  "add-step": { label: "Add a step…", keys: ["Mod+E"], run: () => quickAdd() },
  "add-note": { label: "Add a note", keys: ["Mod+Shift+N"], run: addNote },
};

export const WIRING: Group = {
  wire: { label: "Wire it to…", keys: ["Mod+L"], enabled: hasOneStep, run: wireFromSelected },
  unwire: { label: "Remove a wire…", keys: ["Mod+U"], enabled: hasOneStep, run: unwireSelected },
  splice: { label: "Move it into a wire…", keys: ["Mod+J"], enabled: canSplice, run: spliceSelected },
};

export const FINDING: Group = {
  "go-to-step": { label: "Go to a step…", keys: ["Mod+Shift+P"], enabled: hasSteps, run: goToStep },
  arrange: { label: "Arrange the steps", keys: ["Mod+Shift+L"], enabled: hasSteps, run: tidy },
};

export const VIEWING: Group = {
  "zoom-in": { label: "Zoom in", keys: ["Mod+=", "Mod++", "Mod+Shift++"], run: zoomIn },
  "zoom-out": { label: "Zoom out", keys: ["Mod+-"], run: zoomOut },
  fit: { label: "Show every step", keys: ["Mod+0"], enabled: hasSteps, run: showEverything },
  minimap: { label: "Show or hide the minimap", keys: ["Mod+Shift+M"], enabled: hasSteps, run: toggleMinimap },
};
