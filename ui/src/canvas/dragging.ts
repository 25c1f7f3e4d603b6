import type { Node } from "@xyflow/react";
import { stepInfo } from "../catalogue/store";
import { graph, moveSteps } from "../document/actions";
import { findStep, typeOf } from "../document/pipeline";
import { useDocument } from "../document/store";
import { fitsInWire } from "./adding";
import { markDropWire, useCanvas, type WireEdge } from "./store";
import { wiresAt } from "./view";
import { spliceExisting } from "./wires";

type Move = { clientX: number; clientY: number } | object;

/** A step that has wires must rest on another wire this long, so that merely moving it rewires nothing. */
const REST_MS = 500;

let resting: ReturnType<typeof setTimeout> | undefined;

function targetOf(id: string, event: Move): WireEdge | undefined {
  const { pipeline } = useDocument.getState();
  const step = findStep(pipeline, id);
  if (!step || !fitsInWire(stepInfo(typeOf(step))) || !("clientX" in event)) return undefined;
  const under = wiresAt({ x: event.clientX, y: event.clientY });
  return under.find(({ data }) => data && graph.canMoveInto(pipeline, id, data.wire));
}

export function onDrag(event: Move, { id }: Node, dragged: Node[]): void {
  clearTimeout(resting);
  if (dragged.length > 1) return;
  const { edges, dropWire } = useCanvas.getState();
  const aim = (): void => markDropWire(targetOf(id, event)?.id ?? null);
  if (!edges.some(({ source, target }) => source === id || target === id)) return aim();
  if (dropWire !== null && targetOf(id, event)?.id !== dropWire) markDropWire(null);
  resting = setTimeout(aim, REST_MS);
}

/** The document hears of a drag only here, as one edit. */
export function onDragStop(_event: Move, { id }: Node, dragged: Node[]): void {
  clearTimeout(resting);
  const { edges, dropWire } = useCanvas.getState();
  const wire = edges.find((edge) => edge.id === dropWire)?.data?.wire;
  markDropWire(null);
  if (wire) spliceExisting(id, wire);
  else moveSteps(dragged.map((node) => [node.id, node.position]));
}
