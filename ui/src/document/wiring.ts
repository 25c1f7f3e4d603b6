import { asText, isList, type Json, withEntry } from "./json";
import { idOf, MAIN, type Pipeline, type Step, stepsOf, typeOf } from "./pipeline";

export interface Outlet {
  step: string;
  port: string;
}

export interface Wire extends Outlet {
  to: string;
}

/** Says whether a type of step reads from outside the pipeline, and so has no input. */
export type IsSource = (type: string) => boolean;

export const wireId = (wire: Wire): string => JSON.stringify([wire.step, wire.port, wire.to]);

export const referenceTo = ({ step, port }: Outlet): string => (port === MAIN ? step : `${step}.${port}`);

/** Every wire, in the order each step reads them. A step without `from` reads the step above. */
export function wiresOf(pipeline: Pipeline, isSource: IsSource): Wire[] {
  const steps = stepsOf(pipeline);
  const ids = new Set(steps.map(idOf));
  return steps.flatMap((step, index) =>
    referencesOf(step, steps[index - 1], isSource).map((reference) => {
      const dot = ids.has(reference) ? -1 : reference.indexOf(".");
      return dot < 0
        ? { step: reference, port: MAIN, to: idOf(step) }
        : { step: reference.slice(0, dot), port: reference.slice(dot + 1), to: idOf(step) };
    }),
  );
}

function referencesOf(step: Step, above: Step | undefined, isSource: IsSource): string[] {
  const from = step.get("from");
  if (from === undefined) return above && !isSource(typeOf(step)) ? [idOf(above)] : [];
  return isList(from) ? from.map(asText) : [asText(from)];
}

/** The pipeline with these steps and wires. A `from` that already says the right thing is left as it was written. */
export function rewire(pipeline: Pipeline, steps: readonly Step[], wires: Wire[], isSource: IsSource): Pipeline {
  const rewired = steps.map((step, index) => {
    const wanted = [...new Set(wires.filter((wire) => wire.to === idOf(step)).map(referenceTo))];
    const written = referencesOf(step, steps[index - 1], isSource);
    if (wanted.length === written.length && wanted.every((reference, at) => reference === written[at])) return step;
    const from: Json = wanted.length === 1 && wanted[0] !== undefined ? wanted[0] : wanted;
    return withEntry(step, "from", from);
  });
  return withEntry(pipeline, "steps", rewired);
}

/** `id` and every step that its records can reach. */
export function downstreamOf(id: string, wires: Wire[]): Set<string> {
  const reached = new Set([id]);
  for (const step of reached) for (const wire of wires) if (wire.step === step) reached.add(wire.to);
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
