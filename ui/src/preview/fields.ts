import { useMemo } from "react";
import type { Cell, FieldInfo, Overview, Reply } from "../bridge/contract";
import { MAIN } from "../document/pipeline";
import { useDocument } from "../document/store";
import { portsAt, type Side, usePorts } from "./ports";
import { useReply } from "./replies";
import { keyOf, usePreview } from "./store";

export interface KnownField {
  path: string;
  kind: string;
  sample?: Cell;
}

/** The paths of the records and lists that a field lies in. */
export const holdersOf = (path: string): string[] =>
  [...path.matchAll(/[.[]/g)].map(({ index }) => path.slice(0, index));

/** The fields that the check worked out and those only the sample shows, as after a script, in the order of the grid. */
function mergeFields(checked: FieldInfo[] = [], sampled: Reply | null | undefined): KnownField[] {
  const known = new Map<string, KnownField>(checked.map(({ path, kind }) => [path, { path, kind }]));
  const seen = sampled?.kind === "fields" ? sampled.fields : [];
  for (const [path, kind, sample] of seen) known.set(path, { path, kind, sample });
  const order = new Set([...seen.flatMap(([path]) => [...holdersOf(path), path]), ...known.keys()]);
  return [...order].flatMap((path) => known.get(path) ?? []);
}

/** It has sample values for what reaches the selected step, and for what `useKnownFields` is watching. */
export function knownFields(preview: Overview | null, id: string | null, side: "input" | "output"): KnownField[] {
  if (id === null) return [];
  const ports = portsAt(useDocument.getState().pipeline, id, side);
  const sampled = usePreview.getState().replies.get(keyOf({ kind: "fields", ports }));
  return mergeFields(preview?.check.steps[id]?.[side], sampled);
}

export function useKnownFields(id: string | null, side: Side): KnownField[] {
  const ports = usePorts(id, side);
  const checked = usePreview(({ preview }) => {
    if (side !== "lookup") return preview?.check.steps[id ?? ""]?.[side];
    return ports[0]?.port === MAIN ? preview?.check.steps[ports[0].step]?.output : undefined;
  });
  const sampled = useReply({ kind: "fields", ports });
  return useMemo(() => mergeFields(checked, sampled), [checked, sampled]);
}

/** The fields of the records that a step looks up, as a join does. */
export const useSideFields = (id: string | null): KnownField[] => useKnownFields(id, "lookup");

/** The fields that hold no other known field. */
export function leavesOf(known: KnownField[]): KnownField[] {
  const holders = new Set(known.flatMap(({ path }) => holdersOf(path)));
  return known.filter(({ path, kind }) => !holders.has(path) || !["record", "any"].includes(kind));
}

export const suggestionsOf = (known: KnownField[]): [string, string][] => known.map(({ path, kind }) => [path, kind]);
