import type { FitViewOptions, ReactFlowInstance, Viewport } from "@xyflow/react";
import { NODE_SIZE, type Point, positionOf } from "../document/layout";
import { useDocument } from "../document/store";
import { useCanvas, type WireEdge } from "./store";

export const FIT: FitViewOptions = { padding: 20, maxZoom: 1 };

const MARGIN = 24;

let shown: ReactFlowInstance | undefined;
let pointer: Point | undefined;

/** Lets commands, which are not components, reach the canvas on screen. */
export function attachView(flow: ReactFlowInstance): void {
  shown = flow;
}

/** Nothing once the pointer has left the canvas, or the keyboard has taken over. */
export function notePointer(at: Point | undefined): void {
  pointer = at;
}

export const pointerOnCanvas = (): Point | undefined => pointer;

const canvas = (): HTMLElement | null => document.querySelector(".canvas");

export const focusCanvas = (): void => canvas()?.focus();
export const zoomIn = (): void => void shown?.zoomIn();
export const zoomOut = (): void => void shown?.zoomOut();
export const showEverything = (): void => void shown?.fitView(FIT);

/** Text is blurred when the canvas comes to rest between two pixels. */
export function snapToPixels({ x, y, zoom }: Viewport): void {
  if (!Number.isInteger(x) || !Number.isInteger(y))
    void shown?.setViewport({ x: Math.round(x), y: Math.round(y), zoom });
}

export function middleOfCanvas(): Point {
  const { x, y, width, height } = canvas()?.getBoundingClientRect() ?? new DOMRect();
  return { x: x + width / 2, y: y + height / 2 };
}

/** The position of a step whose middle is at a point of the window. */
export function placeUnder(at: Point): Point {
  const { x, y } = shown?.screenToFlowPosition(at, { snapToGrid: true }) ?? at;
  return { x: x - NODE_SIZE.width / 2, y: y - NODE_SIZE.height / 2 };
}

const idsAt = ({ x, y }: Point, kind: string): string[] =>
  document.elementsFromPoint(x, y).flatMap((element) => element.closest<HTMLElement>(kind)?.dataset.id ?? []);

export const nodeAt = (at: Point): string | undefined => idsAt(at, ".react-flow__node")[0];

/** The wires at a point of the window, also those below a step that is being dragged. */
export function wiresAt(at: Point): WireEdge[] {
  const ids = idsAt(at, ".react-flow__edge");
  return useCanvas.getState().edges.filter((edge) => ids.includes(edge.id));
}

/** Where a step or a note is in the window, and where the canvas is. */
function onScreen(key = ""): { start: Point; end: Point; view: DOMRect } | undefined {
  const [place, view] = [positionOf(useDocument.getState().pipeline, key), canvas()?.getBoundingClientRect()];
  if (!shown || !place || !view) return undefined;
  const end = shown.flowToScreenPosition({ x: place.x + NODE_SIZE.width, y: place.y + NODE_SIZE.height });
  return { start: shown.flowToScreenPosition(place), end, view };
}

/** Pans as little as brings a step or a note into view. With `ifHidden`, one that shows in part is left there. */
export function bringIntoView(key: string | undefined, { ifHidden = false } = {}): void {
  const found = onScreen(key);
  if (!shown || !found) return;
  const { start, end, view } = found;
  const isHidden = end.x < view.left || start.x > view.right || end.y < view.top || start.y > view.bottom;
  if (ifHidden && !isHidden) return;
  const shift = (from: number, to: number, least: number, most: number): number =>
    from < least ? least + MARGIN - from : to > most ? most - MARGIN - to : 0;
  const [dx, dy] = [shift(start.x, end.x, view.left, view.right), shift(start.y, end.y, view.top, view.bottom)];
  const { x, y, zoom } = shown.getViewport();
  if (dx !== 0 || dy !== 0) void shown.setViewport({ x: Math.round(x + dx), y: Math.round(y + dy), zoom });
}

/** Gives what puts the view back where it is now. */
export function rememberView(): () => void {
  const [flow, viewport] = [shown, shown?.getViewport()];
  return () => void (viewport && flow?.setViewport(viewport));
}

export function isInView(key: string): boolean {
  const found = onScreen(key);
  if (!found) return false;
  const { start, end, view } = found;
  return start.x > view.left && end.x < view.right && start.y > view.top && end.y < view.bottom;
}
