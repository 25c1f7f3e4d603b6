import { asObject, asText, getIn, type JsonObject, type Path, setIn, unusedName, withEntry } from "./json";
import { keysOf, placeOf, type Point, withPositions } from "./layout";
import { keyOfNote, notesOf, withNote } from "./notes";
import { findStep, idOf, type Pipeline, stepsOf } from "./pipeline";
import { type Inlets, rewire, wiresOf } from "./wiring";

/** The pipeline with only these steps and notes, and the wires among them. */
export function fragmentOf(pipeline: Pipeline, keys: readonly string[], inlets: Inlets): Pipeline {
  const steps = stepsOf(pipeline).filter((step) => keys.includes(idOf(step)));
  const wires = wiresOf(pipeline, inlets).filter(({ step, to }) => keys.includes(step) && keys.includes(to));
  const shared = [...pipeline].filter(([key]) => ["version", "params", "environments", "connections"].includes(key));
  const notes = new Map([...notesOf(pipeline)].filter(([id]) => keys.includes(keyOfNote(id))));
  const places = keys.map((key): [string, Point] => [key, placeOf(pipeline, key)]);
  return withPositions(rewire(new Map(shared).set("notes", notes), steps, wires, inlets), places);
}

/** The top left corner of all that a pipeline draws. */
export function cornerOf(pipeline: Pipeline): Point {
  const places = keysOf(pipeline).map((key) => placeOf(pipeline, key));
  return { x: Math.min(...places.map(({ x }) => x)), y: Math.min(...places.map(({ y }) => y)) };
}

/** Adds the parameters and connections that the pipeline lacks, each with what the environments make of it. */
function withSettingsOf(fragment: Pipeline, pipeline: Pipeline): Pipeline {
  const holders: Path[] = [[], ...[...asObject(fragment.get("environments")).keys()].map((it) => ["environments", it])];
  let merged: JsonObject = pipeline;
  for (const kind of ["params", "connections"]) {
    for (const holder of holders) {
      for (const [name, value] of asObject(getIn(fragment, [...holder, kind]))) {
        if (!asObject(pipeline.get(kind)).has(name)) merged = asObject(setIn(merged, [...holder, kind, name], value));
      }
    }
  }
  return merged;
}

function freeName(wanted: string, taken: Set<string>): string {
  const name = taken.has(wanted) ? unusedName(wanted.replace(/_\d+$/, ""), (other) => taken.has(other)) : wanted;
  taken.add(name);
  return name;
}

/** Adds a fragment under free ids, with its corner at a place. Gives the keys of what it added too. */
export function withFragment(pipeline: Pipeline, fragment: Pipeline, at: Point, inlets: Inlets): [Pipeline, string[]] {
  const takenIds = new Set(stepsOf(pipeline).map(idOf));
  const renamed = new Map(stepsOf(fragment).map((step) => [idOf(step), freeName(idOf(step), takenIds)]));
  const now = (key: string): string => renamed.get(key) ?? key;
  const steps = stepsOf(fragment).map((step) => withEntry(step, "id", now(idOf(step))));
  const wires = wiresOf(fragment, inlets)
    .filter(({ step }) => findStep(fragment, step))
    .map((wire) => Object.assign(wire, { step: now(wire.step), to: now(wire.to) }));
  let merged = rewire(
    withSettingsOf(fragment, pipeline),
    [...stepsOf(pipeline), ...steps],
    [...wiresOf(pipeline, inlets), ...wires],
    inlets,
  );

  const takenNotes = new Set(notesOf(pipeline).keys());
  for (const [old, text] of notesOf(fragment)) {
    const id = freeName(old, takenNotes);
    renamed.set(keyOfNote(old), keyOfNote(id));
    merged = withNote(merged, id, asText(text));
  }
  const corner = cornerOf(fragment);
  const places = [...renamed].map(([old, key]): [string, Point] => {
    const { x, y } = placeOf(fragment, old);
    return [key, { x: x - corner.x + at.x, y: y - corner.y + at.y }];
  });
  return [withPositions(merged, places), [...renamed.values()]];
}
