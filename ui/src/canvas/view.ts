import type { FitViewOptions, ReactFlowInstance, Viewport } from "@xyflow/react";
import type { StepInfo } from "../bridge/contract";
import { isSource, isWriter } from "../catalogue/store";
import { addStepAt, appendStep, spliceStep } from "../document/actions";
import { NODE_SIZE, type Point, positionOf } from "../document/layout";
import { selectedStep, useDocument } from "../document/store";
import { useCanvas, type WireEdge } from "./store";

export const FIT: FitViewOptions = { padding: 20, maxZoom: 1 };

/** Text is blurred when the canvas comes to rest between two pixels. */
export function snapToPixels(flow: ReactFlowInstance, { x, y, zoom }: Viewport): void {
  if (!Number.isInteger(x) || !Number.isInteger(y)) void flow.setViewport({ x: Math.round(x), y: Math.round(y), zoom });
}

/** The wire at a point of the window, if this kind of step could go in the middle of one. */
export function spliceTargetAt(info: StepInfo, { x, y }: Point): WireEdge | undefined {
  if (isSource(info.type) || isWriter(info)) return undefined;
  const id = document.elementFromPoint(x, y)?.closest<SVGElement>(".react-flow__edge")?.dataset.id;
  return useCanvas.getState().edges.find((edge) => edge.id === id);
}

export function dropStep(flow: ReactFlowInstance, info: StepInfo, pointer: Point): void {
  const canvas = document.elementFromPoint(pointer.x, pointer.y)?.closest<HTMLElement>(".canvas");
  if (!canvas) return;
  canvas.focus();
  const wire = spliceTargetAt(info, pointer)?.data?.wire;
  if (wire) spliceStep(info, wire);
  else addStepAt(info, placeUnder(flow, pointer));
}

/** The position of a step whose middle is at a point of the window. */
export function placeUnder(flow: ReactFlowInstance, pointer: Point): Point {
  const { x, y } = flow.screenToFlowPosition(pointer, { snapToGrid: true });
  return { x: x - NODE_SIZE.width / 2, y: y - NODE_SIZE.height / 2 };
}

function isInView(flow: ReactFlowInstance, place: Point): boolean {
  const view = document.querySelector(".canvas")?.getBoundingClientRect();
  const { x, y } = flow.flowToScreenPosition(place);
  return view !== undefined && x > view.left && x < view.right && y > view.top && y < view.bottom;
}

function cornersOfSelected(): Point[] {
  const state = useDocument.getState();
  const start = positionOf(state.pipeline, selectedStep(state) ?? "");
  return start ? [start, { x: start.x + NODE_SIZE.width, y: start.y + NODE_SIZE.height }] : [];
}

/** Adds a step without a pointer to place it, and shows every step if it did not fit. */
export function appendInView(flow: ReactFlowInstance, info: StepInfo): void {
  appendStep(info);
  if (!cornersOfSelected().every((corner) => isInView(flow, corner))) void flow.fitView(FIT);
}

/** Pans to the selected step if it is out of sight, as when it was chosen from a list. */
export function revealSelected(flow: ReactFlowInstance): void {
  const [start, end] = cornersOfSelected();
  if (
    !start ||
    !end ||
    [start, end, { x: start.x, y: end.y }, { x: end.x, y: start.y }].some((corner) => isInView(flow, corner))
  )
    return;
  void flow.setCenter((start.x + end.x) / 2, (start.y + end.y) / 2, { zoom: flow.getZoom() });
}
