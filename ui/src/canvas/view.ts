import type { FitViewOptions, ReactFlowInstance } from "@xyflow/react";
import type { StepInfo } from "../bridge/contract";
import { hasOutput, isSource } from "../catalogue/store";
import { addStepAt, appendStep, spliceStep } from "../document/actions";
import { NODE_SIZE, type Point, positionOf } from "../document/layout";
import { selectedStep, useDocument } from "../document/store";
import { useCanvas, type WireEdge } from "./store";

export const FIT: FitViewOptions = { padding: 20, maxZoom: 1 };

/** The wire at a point of the window, if this kind of step could go in the middle of one. */
export function spliceTargetAt(info: StepInfo, { x, y }: Point): WireEdge | undefined {
  if (isSource(info.type) || !hasOutput(info)) return undefined;
  const id = document.elementFromPoint(x, y)?.closest<SVGElement>(".react-flow__edge")?.dataset.id;
  return useCanvas.getState().edges.find((edge) => edge.id === id);
}

export function dropStep(flow: ReactFlowInstance, info: StepInfo, pointer: Point): void {
  if (!document.elementFromPoint(pointer.x, pointer.y)?.closest(".canvas")) return;
  const wire = spliceTargetAt(info, pointer)?.data?.wire;
  if (wire) return spliceStep(info, wire);
  const { x, y } = flow.screenToFlowPosition(pointer, { snapToGrid: true });
  addStepAt(info, { x: x - NODE_SIZE.width / 2, y: y - NODE_SIZE.height / 2 });
}

/** Adds a step without a pointer to place it, and brings it into view if it landed outside. */
export function appendInView(flow: ReactFlowInstance, info: StepInfo): void {
  appendStep(info);
  const state = useDocument.getState();
  const place = positionOf(state.pipeline, selectedStep(state) ?? "");
  const view = document.querySelector(".canvas")?.getBoundingClientRect();
  if (!place || !view) return;
  const start = flow.flowToScreenPosition(place);
  const end = flow.flowToScreenPosition({ x: place.x + NODE_SIZE.width, y: place.y + NODE_SIZE.height });
  if (start.x <= view.left || start.y <= view.top || end.x > view.right || end.y > view.bottom) void flow.fitView(FIT);
}
