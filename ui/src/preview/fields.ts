import { useMemo } from "react";
import type { Cell, FieldInfo, Preview, PreviewRow } from "../bridge/contract";
import { graph } from "../document/actions";
import { MAIN } from "../document/pipeline";
import { useDocument } from "../document/store";
import { flatten, kindOf } from "./cells";
import { usePreview } from "./store";

const ROWS_TO_LEARN_FROM = 50;

export interface KnownField {
  path: string;
  kind: string;
  sample?: Cell;
}

/** The sample records that arrive at a step. */
export function rowsInto(preview: Preview | null, id: string): PreviewRow[] {
  return graph
    .mainWires(useDocument.getState().pipeline)
    .filter((wire) => wire.to === id)
    .flatMap((wire) => preview?.steps[wire.step]?.ports[wire.port]?.rows ?? []);
}

/** The fields that the check worked out, and those only the sample shows, as after a script. */
function mergeFields(checked: FieldInfo[], rows: PreviewRow[]): KnownField[] {
  const known = new Map<string, KnownField>(checked.map(({ path, kind }) => [path, { path, kind }]));
  for (const row of rows.slice(0, ROWS_TO_LEARN_FROM)) {
    for (const [path, sample] of flatten(row.fields)) {
      if ((known.get(path)?.sample ?? null) === null) known.set(path, { path, kind: kindOf(sample), sample });
    }
  }
  return [...known.values()];
}

export function knownFields(preview: Preview | null, id: string | null, side: "input" | "output"): KnownField[] {
  if (id === null) return [];
  const rows = side === "input" ? rowsInto(preview, id) : (preview?.steps[id]?.ports[MAIN]?.rows ?? []);
  return mergeFields(preview?.check.steps[id]?.[side] ?? [], rows);
}

export function useKnownFields(id: string | null, side: "input" | "output"): KnownField[] {
  const preview = usePreview((state) => state.preview);
  return useMemo(() => knownFields(preview, id, side), [preview, id, side]);
}

/** The fields of the records that a step looks up, as a join does. */
export function useSideFields(id: string | null): KnownField[] {
  const preview = usePreview((state) => state.preview);
  const wire = graph.wires(useDocument((state) => state.pipeline)).find(({ to, side }) => side && to === id);
  if (!wire) return [];
  const checked = wire.port === MAIN ? preview?.check.steps[wire.step]?.output : undefined;
  return mergeFields(checked ?? [], preview?.steps[wire.step]?.ports[wire.port]?.rows ?? []);
}
