import dagre from "@dagrejs/dagre";
import { asList, asObject, Digits, getIn, type Json, withEntry } from "./json";
import { idOf, type Pipeline, stepsOf } from "./pipeline";
import type { Wire } from "./wiring";

export interface Point {
  x: number;
  y: number;
}

export const NODE_SIZE = { width: 132, height: 96 };
export const PITCH: Point = { x: 168, y: 144 };

export function positionOf(pipeline: Pipeline, id: string): Point | undefined {
  const [x, y] = asList(getIn(pipeline, ["layout", id]));
  return x instanceof Digits && y instanceof Digits ? { x: Number(x.text), y: Number(y.text) } : undefined;
}

export function withPositions(pipeline: Pipeline, positions: Iterable<[string, Point]>): Pipeline {
  const layout = new Map<string, Json>(asObject(pipeline.get("layout")));
  for (const [id, { x, y }] of positions)
    layout.set(
      id,
      [x, y].map((n) => new Digits(String(Math.round(n)))),
    );
  return withEntry(pipeline, "layout", layout);
}

/** The first place at or below `wanted` that no step covers. */
export function freePlace(pipeline: Pipeline, wanted: Point): Point {
  const taken = stepsOf(pipeline).flatMap((step) => positionOf(pipeline, idOf(step)) ?? []);
  const place = { ...wanted };
  const covers = ({ x, y }: Point): boolean =>
    Math.abs(x - place.x) < NODE_SIZE.width && Math.abs(y - place.y) < NODE_SIZE.height;
  while (taken.some(covers)) place.y += PITCH.y;
  return place;
}

/** Lays every step out from left to right. */
export function arranged(pipeline: Pipeline, wires: Wire[]): Pipeline {
  const ids = stepsOf(pipeline).map(idOf);
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "LR", ranksep: PITCH.x - NODE_SIZE.width, nodesep: PITCH.y - NODE_SIZE.height });
  ids.forEach((_, index) => graph.setNode(String(index), { ...NODE_SIZE }));
  for (const { step, to } of wires) {
    if (ids.includes(step)) graph.setEdge(String(ids.indexOf(step)), String(ids.indexOf(to)), {});
  }
  dagre.layout(graph);
  return withPositions(
    pipeline,
    ids.map((id, index) => {
      const centre = graph.node(String(index)) as Point;
      return [id, { x: centre.x - NODE_SIZE.width / 2, y: centre.y - NODE_SIZE.height / 2 }];
    }),
  );
}

/** Gives a place to each step that has none, as in a file written by hand. */
export function withEveryStepPlaced(pipeline: Pipeline, wires: Wire[]): Pipeline {
  const unplaced = stepsOf(pipeline)
    .map(idOf)
    .filter((id) => !positionOf(pipeline, id));
  if (unplaced.length === 0) return pipeline;
  const suggested = arranged(pipeline, wires);
  if (unplaced.length === stepsOf(pipeline).length) return suggested;
  return unplaced.reduce(
    (placed, id) => withPositions(placed, [[id, freePlace(placed, positionOf(suggested, id) ?? { x: 0, y: 0 })]]),
    pipeline,
  );
}
