import { useMemo } from "react";
import type { PortRef } from "../bridge/contract";
import { graph } from "../document/actions";
import { MAIN, type Pipeline } from "../document/pipeline";
import { useDocument } from "../document/store";

/** `lookup` is the input that a step looks records up in, as a join does. */
export type Side = "input" | "output" | "lookup";

export function portsAt(pipeline: Pipeline, id: string | null, side: Side): PortRef[] {
  if (id === null) return [];
  if (side === "output") return [{ step: id, port: MAIN }];
  return graph
    .wires(pipeline)
    .filter((wire) => wire.to === id && Boolean(wire.side) === (side === "lookup"))
    .map(({ step, port }) => ({ step, port }));
}

/** The same list until the wiring changes. */
export function usePorts(id: string | null, side: Side): PortRef[] {
  const spelt = useDocument(({ pipeline }) => JSON.stringify(portsAt(pipeline, id, side)));
  return useMemo(() => JSON.parse(spelt) as PortRef[], [spelt]);
}
