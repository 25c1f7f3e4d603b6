import type { KeyboardEvent } from "react";
import { isText } from "../app/command";
import { focusPanel } from "../app/focus";
import { moveSteps } from "../document/actions";
import { keysOf, placeOf, type Point } from "../document/layout";
import { noteAt } from "../document/notes";
import { useDocument } from "../document/store";
import { quickAdd } from "./adding";
import { wiredTo } from "./selection";
import { showFault } from "./faults";
import { selectedKeys, selectKeys, useCanvas } from "./store";
import { bringIntoView, focusCanvas, notePointer } from "./view";

const NUDGE = 24;

const DIRECTIONS: Record<string, Point> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

/** Where the arrows last arrived, from which a selection of several grows. */
let cursor = "";

/** The nearest step or note that way. Sideways, one that is wired to this one goes first. */
function neighbour(from: string, direction: Point): string | undefined {
  const { pipeline } = useDocument.getState();
  const [start, wired] = [placeOf(pipeline, from), wiredTo(from, direction.x)];
  const ahead = keysOf(pipeline).flatMap((key) => {
    const place = placeOf(pipeline, key);
    const [dx, dy] = [place.x - start.x, place.y - start.y];
    const [along, across] = [dx * direction.x + dy * direction.y, Math.abs(dx * direction.y + dy * direction.x)];
    return along > 0 ? { key, distance: (along + 2 * across) / (wired.includes(key) ? 3 : 1) } : [];
  });
  return ahead.toSorted((a, b) => a.distance - b.distance)[0]?.key;
}

function walk(direction: Point, extend: boolean): void {
  const selected = selectedKeys();
  const from = selected.includes(cursor) ? cursor : selected[0];
  const to = from === undefined ? keysOf(useDocument.getState().pipeline)[0] : neighbour(from, direction);
  if (to === undefined) return;
  cursor = to;
  selectKeys(extend ? [...new Set([...selected, to])] : [to]);
  bringIntoView(to);
}

function nudge(direction: Point): void {
  const [{ pipeline }, keys] = [useDocument.getState(), selectedKeys()];
  const moved = keys.map((key): [string, Point] => {
    const { x, y } = placeOf(pipeline, key);
    return [key, { x: x + direction.x * NUDGE, y: y + direction.y * NUDGE }];
  });
  moveSteps(moved, { typing: "layout" });
  bringIntoView(keys[0]);
}

function enter(): void {
  const [key, ...others] = selectedKeys();
  if (key !== undefined && others.length === 0 && noteAt(key) !== undefined) useCanvas.setState({ writing: key });
  else if (key === undefined || !showFault(key)) focusPanel(document.querySelector(".inspector"));
}

/** The keys that are not commands: those that move about, and the letters that start the name of a new step. */
export function onKeyDown(event: KeyboardEvent): void {
  const { key, target, shiftKey } = event;
  if (isText(target)) return;
  const [direction, isHeld] = [DIRECTIONS[key], event.ctrlKey || event.metaKey];
  if (direction) {
    notePointer(undefined);
    focusCanvas();
    if (isHeld) nudge(direction);
    else walk(direction, shiftKey);
  } else if (key === "Escape") selectKeys([]);
  else if (key === "Enter" && target === event.currentTarget) enter();
  else if (/^\p{L}$/u.test(key) && !isHeld && !event.altKey) void quickAdd(key);
  else return;
  event.preventDefault();
}
