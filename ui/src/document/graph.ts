import { asObject, setIn, withEntry, withKeyRenamed } from "./json";
import { PITCH, placeOf, type Point, withPositions } from "./layout";
import { noteAt, withNote } from "./notes";
import { ERRORS, findStep, idOf, indexOfStep, MAIN, type Pipeline, type Step, stepsOf } from "./pipeline";
import { downstreamOf, type Inlets, type Outlet, rewire, type Wire, wireId, wiresOf } from "./wiring";

/** Takes a step out of the main flow: what fed it goes on to the steps that its main port fed. */
function withoutMainWires(id: string, wires: Wire[]): Wire[] {
  const inputs = wires.filter((wire) => wire.to === id && wire.step !== id && !wire.side);
  return wires.flatMap((wire) => {
    if (wire.to === id) return wire.side ? [wire] : [];
    if (wire.step !== id || wire.port !== MAIN) return [wire];
    // A side input is one port, so it cannot take over a merge.
    return wire.side && inputs.length > 1 ? [] : inputs.map(({ step, port }) => ({ ...wire, step, port }));
  });
}

/** Edits to the shape of a pipeline. Each returns a new pipeline in which every `from` is right. */
export class GraphEdits {
  /** Many panels ask for the wires at each edit. */
  private readonly known = new WeakMap<readonly Step[], Wire[]>();

  constructor(private readonly inlets: Inlets) {}

  wires(pipeline: Pipeline): Wire[] {
    const wires = this.known.get(stepsOf(pipeline)) ?? wiresOf(pipeline, this.inlets);
    this.known.set(stepsOf(pipeline), wires);
    return wires;
  }

  /** The wires along which records go on. Those of a side input are only looked up. */
  mainWires(pipeline: Pipeline): Wire[] {
    return this.wires(pipeline).filter(({ side }) => !side);
  }

  add(pipeline: Pipeline, step: Step, at: Point): Pipeline {
    const added = rewire(pipeline, [...stepsOf(pipeline), step], this.wires(pipeline), this.inlets);
    return withPositions(added, [[idOf(step), at]]);
  }

  /** Wiring the `errors` port also routes failures to it; otherwise the wire would never carry a record. */
  connect(pipeline: Pipeline, wire: Wire): Pipeline {
    // A wire from a step that does not exist cannot be drawn, so wiring its step anew is the way to be rid of it.
    const kept = this.wires(pipeline).filter(
      ({ step, to, side }) => to !== wire.to || side !== wire.side || (!side && indexOfStep(pipeline, step) >= 0),
    );
    const wired = rewire(pipeline, stepsOf(pipeline), [...kept, wire], this.inlets);
    if (wire.port !== ERRORS) return wired;
    return asObject(setIn(wired, ["steps", indexOfStep(wired, wire.step), "on_error"], "route"));
  }

  /** Moves a wire to the front of those that its step merges. */
  readFirst(pipeline: Pipeline, first: Wire): Pipeline {
    return rewire(pipeline, stepsOf(pipeline), [first, ...this.wires(pipeline)], this.inlets);
  }

  /** Puts a new step in the middle of a wire, and moves the later steps over if it needs the room. */
  splice(pipeline: Pipeline, step: Step, into: Wire, before = this.wires(pipeline)): Pipeline {
    const id = idOf(step);
    const wires = before.flatMap((wire) =>
      wireId(wire) === wireId(into)
        ? [
            { step: wire.step, port: wire.port, to: id },
            { ...wire, step: id, port: MAIN },
          ]
        : [wire],
    );
    const steps = stepsOf(pipeline).flatMap((other) =>
      idOf(other) === id ? [] : idOf(other) === into.to ? [step, other] : [other],
    );
    const place = { x: placeOf(pipeline, into.step).x + PITCH.x, y: placeOf(pipeline, into.to).y };
    const shift = Math.max(0, place.x + PITCH.x - placeOf(pipeline, into.to).x);
    const moved = [...downstreamOf(into.to, before)].map((later): [string, Point] => [
      later,
      { ...placeOf(pipeline, later), x: placeOf(pipeline, later).x + shift },
    ]);
    return withPositions(rewire(pipeline, steps, wires, this.inlets), [...moved, [id, place]]);
  }

  /** Whether a step can leave its place for the middle of a wire without making a loop. */
  canMoveInto(pipeline: Pipeline, id: string, into: Wire): boolean {
    if (into.step === id || into.to === id) return false;
    const wires = withoutMainWires(id, this.wires(pipeline));
    return !downstreamOf(id, wires).has(into.step) && !downstreamOf(into.to, wires).has(id);
  }

  /** The gap that the step leaves is closed. Its other ports and its side input go along. */
  moveInto(pipeline: Pipeline, id: string, into: Wire): Pipeline {
    const step = findStep(pipeline, id);
    return step ? this.splice(pipeline, step, into, withoutMainWires(id, this.wires(pipeline))) : pipeline;
  }

  /** Removes steps, notes and wires. What fed a removed step goes on to the steps that its main port fed. */
  remove(pipeline: Pipeline, ids: readonly string[], wireIds: readonly string[]): Pipeline {
    let wires = this.wires(pipeline).filter((wire) => !wireIds.includes(wireId(wire)));
    let layout = asObject(pipeline.get("layout"));
    for (const id of ids) {
      wires = withoutMainWires(id, wires).filter(({ step, to }) => step !== id && to !== id);
      layout = withEntry(layout, id, undefined);
    }
    const steps = stepsOf(pipeline).filter((step) => !ids.includes(idOf(step)));
    const rest = rewire(withEntry(pipeline, "layout", layout), steps, wires, this.inlets);
    return ids.flatMap((key) => noteAt(key) ?? []).reduce((left, note) => withNote(left, note, undefined), rest);
  }

  /** Moves the wires of a port to its new name. Without one, they are removed. */
  renamePort(pipeline: Pipeline, { step, port }: Outlet, name: string | undefined): Pipeline {
    const wires = this.wires(pipeline).flatMap((wire) => {
      if (wire.step !== step || wire.port !== port) return [wire];
      return name === undefined ? [] : [{ ...wire, port: name }];
    });
    return rewire(pipeline, stepsOf(pipeline), wires, this.inlets);
  }

  rename(pipeline: Pipeline, from: string, to: string): Pipeline {
    const renamed = (id: string): string => (id === from ? to : id);
    const wires = this.wires(pipeline).map((wire) => ({ ...wire, step: renamed(wire.step), to: renamed(wire.to) }));
    const steps = stepsOf(pipeline).map((step) => (idOf(step) === from ? withEntry(step, "id", to) : step));
    const layout = withKeyRenamed(withEntry(asObject(pipeline.get("layout")), to, undefined), from, to);
    return rewire(withEntry(pipeline, "layout", layout), steps, wires, this.inlets);
  }
}
