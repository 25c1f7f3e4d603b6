import dagre from "@dagrejs/dagre";
import { asList, asObject, Digits, getIn, type Json, withEntry } from "./json";
import { keyOfNote, notesOf } from "./notes";
import { idOf, indexOfStep, type Pipeline, stepsOf } from "./pipeline";
import type { Wire } from "./wiring";

export interface Point {
  x: number;
  y: number;
}

export const NODE_SIZE = { width: 132, height: 96 };
export const PITCH: Point = { x: 168, y: 144 };
const NOTE_PITCH = 228;

export function positionOf(pipeline: Pipeline, id: string): Point | undefined {
  const [x, y] = asList(getIn(pipeline, ["layout", id]));
  return x instanceof Digits && y instanceof Digits ? { x: Number(x.text), y: Number(y.text) } : undefined;
}

export const placeOf = (pipeline: Pipeline, key: string): Point => positionOf(pipeline, key) ?? { x: 0, y: 0 };

/** The keys in `layout` of all that is drawn: the steps, then the notes. */
export const keysOf = (pipeline: Pipeline): string[] => [
  ...stepsOf(pipeline).map(idOf),
  ...[...notesOf(pipeline).keys()].map(keyOfNote),
];

export function withPositions(pipeline: Pipeline, positions: Iterable<[string, Point]>): Pipeline {
  const layout = new Map<string, Json>(asObject(pipeline.get("layout")));
  for (const [id, { x, y }] of positions)
    layout.set(
      id,
      [x, y].map((n) => new Digits(String(Math.round(n)))),
    );
  return withEntry(pipeline, "layout", layout);
}

/** The first place at or below `wanted` where steps at these offsets from it cover nothing. */
export function freePlace(pipeline: Pipeline, wanted: Point, offsets: Point[] = [{ x: 0, y: 0 }]): Point {
  const taken = keysOf(pipeline).flatMap((key) => positionOf(pipeline, key) ?? []);
  const place = { ...wanted };
  const covers = ({ x, y }: Point): boolean =>
    offsets.some(
      (offset) =>
        Math.abs(x - place.x - offset.x) < NODE_SIZE.width && Math.abs(y - place.y - offset.y) < NODE_SIZE.height,
    );
  while (taken.some(covers)) place.y += PITCH.y;
  return place;
}

/** How tall steps are drawn, by id. */
export type Heights = ReadonlyMap<string, number | undefined>;

function arrangement(pipeline: Pipeline, wires: Wire[], heights?: Heights): Map<string, Point> {
  const ids = stepsOf(pipeline).map(idOf);
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "LR", ranksep: PITCH.x - NODE_SIZE.width, nodesep: PITCH.y - NODE_SIZE.height });
  // A step grows downward with its ports. Room on both sides keeps its top, and so its main wire, in line.
  const roomFor = (id: string): number => Math.max(NODE_SIZE.height, 2 * (heights?.get(id) ?? 0) - PITCH.y);
  ids.forEach((id, index) => graph.setNode(String(index), { width: NODE_SIZE.width, height: roomFor(id) }));
  for (const { step, to } of wires) {
    const [from, target] = [indexOfStep(pipeline, step), indexOfStep(pipeline, to)];
    if (from >= 0) graph.setEdge(String(from), String(target), {});
  }
  dagre.layout(graph);
  return new Map(
    ids.map((id, index) => {
      const centre = graph.node(String(index)) as Point;
      return [id, { x: centre.x - NODE_SIZE.width / 2, y: centre.y - NODE_SIZE.height / 2 }];
    }),
  );
}

/** Lays every step out from left to right. The notes go in a row above them, in the order that they had. */
export function arranged(pipeline: Pipeline, wires: Wire[], heights?: Heights): Pipeline {
  const notes = [...notesOf(pipeline).keys()]
    .map(keyOfNote)
    .toSorted((a, b) => placeOf(pipeline, a).x - placeOf(pipeline, b).x)
    .map((key, index): [string, Point] => [key, { x: index * NOTE_PITCH, y: -24 - (heights?.get(key) ?? 96) }]);
  return withPositions(pipeline, [...arrangement(pipeline, wires, heights), ...notes]);
}

/** Gives a place to each step and note that has none, as in a file written by hand. */
export function withEveryStepPlaced(pipeline: Pipeline, wires: Wire[], heights?: Heights): Pipeline {
  const unplaced = keysOf(pipeline).filter((key) => !positionOf(pipeline, key));
  if (unplaced.length === 0) return pipeline;
  const suggested = arranged(pipeline, wires, heights);
  if (unplaced.length === keysOf(pipeline).length) return suggested;
  return unplaced.reduce(
    (placed, key) => withPositions(placed, [[key, freePlace(placed, placeOf(suggested, key))]]),
    pipeline,
  );
}
