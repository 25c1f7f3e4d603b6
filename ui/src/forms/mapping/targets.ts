import { create } from "zustand";
import type { TargetField } from "../../bridge/editing";
import { type JsonObject, withEntry } from "../../document/json";
import { useDocument } from "../../document/store";

/** The fields of each step's pasted sample. They are an aid to the mapping, and are not saved. */
const useSamples = create<{ byStep: ReadonlyMap<string, TargetField[]> }>(() => ({ byStep: new Map() }));

const keyOf = (step: string): string => `${useDocument.getState().opened} ${step}`;

export const useTargets = (step: string): TargetField[] | undefined =>
  useSamples(({ byStep }) => byStep.get(keyOf(step)));

export const setTargets = (step: string, targets: TargetField[]): void =>
  useSamples.setState(({ byStep }) => ({ byStep: new Map(byStep).set(keyOf(step), targets) }));

/** The field that comes out under the name `target`. */
export function sourceOf(map: JsonObject, fields: string[], target: string): string | undefined {
  const renamed = [...map].find(([, name]) => name === target)?.[0];
  return renamed ?? fields.find((field) => field === target && !map.has(field));
}

/** Gives `source` the name `target`, which the field that had it gives up. */
export function joined(map: JsonObject, source: string, target: string): JsonObject {
  const freed = new Map([...map].filter(([other, name]) => other === source || name !== target));
  return withEntry(freed, source, source === target ? undefined : target);
}
