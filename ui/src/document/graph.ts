import { asObject, setIn, withEntry, withKeyRenamed } from "./json";
import { PITCH, type Point, positionOf, withPositions } from "./layout";
import { ERRORS, idOf, indexOfStep, MAIN, type Pipeline, type Step, stepsOf } from "./pipeline";
import { downstreamOf, type Inlets, type Outlet, rewire, type Wire, wireId, wiresOf } from "./wiring";

/** Edits to the shape of a pipeline. Each returns a new pipeline in which every `from` is right. */
export class GraphEdits {
  constructor(private readonly inlets: Inlets) {}

  wires(pipeline: Pipeline): Wire[] {
    return wiresOf(pipeline, this.inlets);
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
  splice(pipeline: Pipeline, step: Step, into: Wire): Pipeline {
    const id = idOf(step);
    const before = this.wires(pipeline);
    const wires = before.flatMap((wire) =>
      wireId(wire) === wireId(into)
        ? [
            { step: wire.step, port: wire.port, to: id },
            { ...wire, step: id, port: MAIN },
          ]
        : [wire],
    );
    const steps = stepsOf(pipeline).toSpliced(indexOfStep(pipeline, into.to), 0, step);
    const placeOf = (other: string): Point => positionOf(pipeline, other) ?? { x: 0, y: 0 };
    const place = { x: placeOf(into.step).x + PITCH.x, y: placeOf(into.to).y };
    const shift = Math.max(0, place.x + PITCH.x - placeOf(into.to).x);
    const moved = [...downstreamOf(into.to, before)].map((later): [string, Point] => [
      later,
      { ...placeOf(later), x: placeOf(later).x + shift },
    ]);
    return withPositions(rewire(pipeline, steps, wires, this.inlets), [...moved, [id, place]]);
  }

  /** Removes steps and wires. What fed a removed step goes on to the steps that its main port fed. */
  remove(pipeline: Pipeline, ids: readonly string[], wireIds: readonly string[]): Pipeline {
    let wires = this.wires(pipeline).filter((wire) => !wireIds.includes(wireId(wire)));
    let layout = asObject(pipeline.get("layout"));
    for (const id of ids) {
      const inputs = wires.filter((wire) => wire.to === id && wire.step !== id && !wire.side);
      wires = wires.flatMap((wire) => {
        if (wire.to === id) return [];
        if (wire.step !== id) return [wire];
        // A side input is one port, so it cannot take over a merge.
        if (wire.port !== MAIN || (wire.side && inputs.length > 1)) return [];
        return inputs.map(({ step, port }) => ({ ...wire, step, port }));
      });
      layout = withEntry(layout, id, undefined);
    }
    const steps = stepsOf(pipeline).filter((step) => !ids.includes(idOf(step)));
    return rewire(withEntry(pipeline, "layout", layout), steps, wires, this.inlets);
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
