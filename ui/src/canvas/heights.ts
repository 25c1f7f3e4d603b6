import { infoOf, sideOf } from "../catalogue/store";
import { asObject } from "../document/json";
import type { Heights } from "../document/layout";
import { idOf, type Pipeline, type Step, stepsOf, typeOf } from "../document/pipeline";

const PIXELS = { card: 91, row: 27 };

function rowsOf(step: Step): number {
  const ports = (infoOf(step)?.ports.length ?? 0) + asObject(step.get("routes")).size;
  return ports + Number(step.get("on_error") === "route") + Number(sideOf(typeOf(step)) !== undefined);
}

/** How tall the steps will be, for laying out a pipeline that has not been drawn yet. */
export const expectedHeights = (pipeline: Pipeline): Heights =>
  new Map(stepsOf(pipeline).map((step) => [idOf(step), PIXELS.card + rowsOf(step) * PIXELS.row]));
