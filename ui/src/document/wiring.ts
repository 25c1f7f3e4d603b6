import { asText, isList, type Json, withEntry } from "./json";
import { idOf, MAIN, type Pipeline, type Step, stepsOf, typeOf } from "./pipeline";

export interface Outlet {
  step: string;
  port: string;
}

export interface Wire extends Outlet {
  to: string;
  /** For a side input, such as a join's, the setting that names it. */
  side?: string;
}

/** What the wiring needs to know of each type of step. */
export interface Inlets {
  /** It reads from outside the pipeline, and so has no input. */
  isSource: (type: string) => boolean;
  /** The setting that names its side input, if it has one. */
  sideOf: (type: string) => string | undefined;
}

export const wireId = (wire: Wire): string => JSON.stringify([wire.step, wire.port, wire.to, wire.side]);

export const referenceTo = ({ step, port }: Outlet): string => (port === MAIN ? step : `${step}.${port}`);

/** Every wire, in the order each step reads them. A step without `from` reads the step above. */
export function wiresOf(pipeline: Pipeline, { isSource, sideOf }: Inlets): Wire[] {
  const steps = stepsOf(pipeline);
  const ids = new Set(steps.map(idOf));
  const outletOf = (reference: string): Outlet => {
    const dot = ids.has(reference) ? -1 : reference.indexOf(".");
    return dot < 0
      ? { step: reference, port: MAIN }
      : { step: reference.slice(0, dot), port: reference.slice(dot + 1) };
  };
  return steps.flatMap((step, index) => {
    const [to, side] = [idOf(step), sideOf(typeOf(step))];
    const main = referencesOf(step, steps[index - 1], isSource).map((reference) => ({ ...outletOf(reference), to }));
    const named = side && asText(step.get(side));
    return named ? [...main, { ...outletOf(named), to, side }] : main;
  });
}

function referencesOf(step: Step, above: Step | undefined, isSource: Inlets["isSource"]): string[] {
  const from = step.get("from");
  if (from === undefined) return above && !isSource(typeOf(step)) ? [idOf(above)] : [];
  return isList(from) ? from.map(asText) : [asText(from)];
}

function withSideInput(step: Step, side: string | undefined, wire: Wire | undefined): Step {
  const wanted = wire ? referenceTo(wire) : "";
  return side === undefined || asText(step.get(side)) === wanted ? step : withEntry(step, side, wanted);
}

/** The pipeline with these steps and wires. A `from` that already says the right thing is left as it was written. */
export function rewire(pipeline: Pipeline, steps: readonly Step[], wires: Wire[], inlets: Inlets): Pipeline {
  const rewired = steps.map((old, index) => {
    const inputs = wires.filter((wire) => wire.to === idOf(old));
    const step = withSideInput(
      old,
      inlets.sideOf(typeOf(old)),
      inputs.find(({ side }) => side),
    );
    const wanted = [...new Set(inputs.filter(({ side }) => !side).map(referenceTo))];
    const written = referencesOf(step, steps[index - 1], inlets.isSource);
    if (wanted.length === written.length && wanted.every((reference, at) => reference === written[at])) return step;
    const from: Json = wanted.length === 1 && wanted[0] !== undefined ? wanted[0] : wanted;
    return withEntry(step, "from", from);
  });
  return withEntry(pipeline, "steps", rewired);
}

/** `id` and every step that its records can reach. */
export function downstreamOf(id: string, wires: Wire[]): Set<string> {
  const reached = new Set([id]);
  const leaving = new Map<string, string[]>();
  for (const { step, to } of wires) leaving.set(step, [...(leaving.get(step) ?? []), to]);
  for (const step of reached) for (const to of leaving.get(step) ?? []) reached.add(to);
  return reached;
}

export function canConnect(wire: Wire, wires: Wire[]): boolean {
  return !downstreamOf(wire.to, wires).has(wire.step) && !wires.some((other) => wireId(other) === wireId(wire));
}

/** The ids with each step after those that feed it, and otherwise in the order given. */
export function inFlowOrder(ids: string[], wires: Wire[]): string[] {
  const ordered: string[] = [];
  const unvisited = new Set(ids);
  const visit = (id: string): void => {
    if (!unvisited.delete(id)) return;
    for (const wire of wires) if (wire.to === id) visit(wire.step);
    ordered.push(id);
  };
  ids.forEach(visit);
  return ordered;
}
