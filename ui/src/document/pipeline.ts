import {
  asList,
  asObject,
  asText,
  Digits,
  isList,
  isObject,
  type Json,
  type JsonObject,
  objectOf,
  parse,
  stringify,
  unusedName,
  withEntry,
  withKeyOrder,
} from "./json";

export type Pipeline = JsonObject;
export type Step = JsonObject;

export const MAIN = "main";
export const ERRORS = "errors";

export const emptyPipeline = (): Pipeline => objectOf({ version: new Digits("1"), steps: [] });
export const stepsOf = (pipeline: Pipeline): readonly Step[] => asList(pipeline.get("steps")) as readonly Step[];
export const idOf = (step: Step): string => asText(step.get("id"));
export const typeOf = (step: Step): string => asText(step.get("type"));

/** Every step on the canvas looks itself up at each edit, so a search would make that quadratic. */
const indexes = new WeakMap<readonly Step[], Map<string, number>>();

export function indexOfStep(pipeline: Pipeline, id: string): number {
  const steps = stepsOf(pipeline);
  const index = indexes.get(steps) ?? new Map(steps.map((step, at) => [idOf(step), at] as const).toReversed());
  indexes.set(steps, index);
  return index.get(id) ?? -1;
}

export const findStep = (pipeline: Pipeline, id: string): Step | undefined =>
  stepsOf(pipeline)[indexOfStep(pipeline, id)];

/** Reads a file's text. The canvas tells steps apart by id, so a step without one of its own is given one. */
export function readPipeline(text: string): Pipeline {
  const pipeline = parse(text);
  const steps = asObject(pipeline).get("steps");
  if (!isObject(pipeline) || !isList(steps) || !steps.every(isObject)) {
    throw new Error('it has no "steps" list of steps, so it is not a pipeline');
  }
  const declared = new Set(steps.map(idOf));
  const seen = new Set<string>();
  const named = steps.map((step) => {
    const own = idOf(step);
    const id = own && !seen.has(own) ? own : unusedName(own || typeOf(step), (n) => declared.has(n) || seen.has(n));
    seen.add(id);
    return id === own ? step : withEntry(step, "id", id);
  });
  return withEntry(pipeline, "steps", named);
}

/** The text to save or run. The fixed keys go in one order, so the order of edits leaves no trace in a diff. */
export function writePipeline(pipeline: Pipeline): string {
  const steps: Json = stepsOf(pipeline).map((step) =>
    withKeyOrder(step, ["id", "type", "name", "description", "from"], ["on_error", "execution"]),
  );
  const head = ["$schema", "version", "name", "description", "params", "environments", "connections"];
  return stringify(withKeyOrder(withEntry(pipeline, "steps", steps), head, ["steps", "notes", "layout"]));
}
