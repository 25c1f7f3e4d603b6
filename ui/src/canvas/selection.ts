import { arrange, graph, remove } from "../document/actions";
import { keysOf } from "../document/layout";
import { stepsOf } from "../document/pipeline";
import { useDocument } from "../document/store";
import { pick } from "../widgets/Picker";
import { selectedKeys, selectedWires, selectKeys, useNodes } from "./store";
import { bringIntoView, focusCanvas, showEverything } from "./view";
import { choiceOfStep } from "./wires";

export const hasSelection = (): boolean => useNodes.getState().nodes.some((node) => node.selected);

export const selectAll = (): void => selectKeys(keysOf(useDocument.getState().pipeline));

export function removeKeys(keys: string[]): void {
  remove(keys);
  focusCanvas();
}

export function removeSelection(): void {
  // Selecting steps with a box selects their wires too, and those are needed to close the gap.
  if (hasSelection()) return removeKeys(selectedKeys());
  remove(
    [],
    selectedWires().map((edge) => edge.id),
  );
  focusCanvas();
}

export async function goToStep(): Promise<void> {
  const id = await pick({ title: "Go to a step", choices: stepsOf(useDocument.getState().pipeline).map(choiceOfStep) });
  if (id === undefined) return;
  selectKeys([id]);
  bringIntoView(id);
  focusCanvas();
}

export function tidy(): void {
  arrange(new Map(useNodes.getState().nodes.map(({ id, measured }) => [id, measured?.height])));
  showEverything();
}

/** The steps at the other end of a step's wires, on its left or its right. */
export function wiredTo(id: string, direction: number): string[] {
  const wires = graph.wires(useDocument.getState().pipeline);
  return wires.flatMap(({ step, to }) => (direction > 0 && step === id ? to : direction < 0 && to === id ? step : []));
}
