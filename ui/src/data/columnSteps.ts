import type { Column, ColumnAction } from "../bridge/contract";
import { graph, INLETS } from "../document/actions";
import { asObject, parse, unusedName } from "../document/json";
import { freePlace, PITCH, positionOf } from "../document/layout";
import { findStep, idOf, MAIN, type Pipeline, type Step, stepsOf, typeOf } from "../document/pipeline";
import { edit, useDocument } from "../document/store";
import { rewire, type Wire, wireId } from "../document/wiring";
import { attempt } from "../files/dialogs";
import { editFollowingRenames } from "../forms/renames";
import { askOnce } from "../preview/replies";
import { titleOf } from "./columns";
import type { Scope } from "./store";

/** Puts a step where the records are shown: before the step that they go into, or else on all wires from their port. */
function inserted(pipeline: Pipeline, step: Step, { selection: { ports }, into }: Scope): Pipeline {
  const id = idOf(step);
  const isShown = (wire: Wire): boolean =>
    ports.some((port) => port.step === wire.step && port.port === wire.port) &&
    (into === null || (wire.to === into && !wire.side));
  const [first, ...others] = graph.wires(pipeline).filter(isShown);
  if (!first) {
    const after = positionOf(pipeline, ports[0]?.step ?? "") ?? { x: 0, y: 0 };
    const added = graph.add(pipeline, step, freePlace(pipeline, { ...after, x: after.x + PITCH.x }));
    return ports.reduce((wired, port) => graph.connect(wired, { ...port, to: id }), added);
  }
  const spliced = graph.splice(pipeline, step, first);
  const moving = new Set(others.map(wireId));
  const wires = graph.wires(spliced).map((wire): Wire => {
    if (!moving.has(wireId(wire))) return wire;
    return into === null ? { ...wire, step: id, port: MAIN } : { ...wire, to: id };
  });
  return rewire(spliced, stepsOf(spliced), wires, INLETS);
}

function nameFor(column: Column, action: ColumnAction): string {
  const verb = { rename: "Rename", remove: "Remove", convert: "Convert", filter: "Filter" }[action.kind];
  return `${verb} ${titleOf(column)}`;
}

/** Adds the step that does something to a column, as one undo step. */
export const addColumnStep = (scope: Scope, column: Column, action: ColumnAction): Promise<boolean> =>
  attempt("The step could not be added", async () => {
    const reply = await askOnce({ kind: "step", selection: scope.selection, column: column.path, action }, scope.found);
    if (!reply) throw new Error("The records have changed since the menu was opened.");
    const settings = asObject(parse(reply.text));
    const { pipeline } = useDocument.getState();
    const id = unusedName(typeOf(settings), (name) => findStep(pipeline, name) !== undefined);
    const step = new Map(settings).set("id", id).set("name", nameFor(column, action)).set("from", []);
    const change = (now: Pipeline): Pipeline => inserted(now, step, scope);
    if (action.kind === "rename") await editFollowingRenames(id, change, { select: [id] });
    else edit(change, { select: [id] });
    return true;
  });
