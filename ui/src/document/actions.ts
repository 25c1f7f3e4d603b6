import type { StepInfo } from "../bridge/contract";
import { isSource, isWriter, sideOf, stepInfo } from "../catalogue/store";
import { GraphEdits } from "./graph";
import { asObject, parse, unusedName } from "./json";
import { arranged, freePlace, type Heights, PITCH, type Point, positionOf, withPositions } from "./layout";
import { findStep, idOf, MAIN, type Pipeline, type Step, stepsOf, typeOf } from "./pipeline";
import { edit, type EditOptions, selectedStep, useDocument } from "./store";
import type { Inlets, Wire } from "./wiring";

export const INLETS: Inlets = { isSource, sideOf };
export const graph = new GraphEdits(INLETS);

function newStep(pipeline: Pipeline, info: StepInfo): Step {
  const id = unusedName(info.type, (name) => findStep(pipeline, name) !== undefined);
  const step = new Map(asObject(parse(info.starter))).set("id", id).set("type", info.type);
  return isSource(info.type) ? step : step.set("from", []);
}

function insert(info: StepInfo, place: (pipeline: Pipeline, step: Step) => Pipeline): string {
  const step = newStep(useDocument.getState().pipeline, info);
  edit((pipeline) => place(pipeline, step), { select: [idOf(step)] });
  return idOf(step);
}

/** Gives the new step's id, with which `wireTo` makes a wire in the same edit. */
export const addStepAt = (info: StepInfo, at: Point, wireTo?: (id: string) => Wire): string =>
  insert(info, (pipeline, step) => {
    const added = graph.add(pipeline, step, at);
    return wireTo ? graph.connect(added, wireTo(idOf(step))) : added;
  });

export const moveIntoWire = (id: string, wire: Wire): void => edit((pipeline) => graph.moveInto(pipeline, id, wire));

export const spliceStep = (info: StepInfo, wire: Wire): string =>
  insert(info, (pipeline, step) => graph.splice(pipeline, step, wire));

/** Adds a step after the selected one, or else after the last that is no writer, and wires it. */
export function appendStep(info: StepInfo): string {
  const selected = selectedStep(useDocument.getState());
  return insert(info, (pipeline, step) => {
    const feeders = stepsOf(pipeline).filter((other) => !isWriter(stepInfo(typeOf(other))));
    const feeder = feeders.find((other) => idOf(other) === selected) ?? feeders.at(-1);
    const after = feeder && !isSource(info.type) ? positionOf(pipeline, idOf(feeder)) : undefined;
    const added = graph.add(pipeline, step, freePlace(pipeline, after ? { ...after, x: after.x + PITCH.x } : ORIGIN));
    return feeder && after ? graph.connect(added, { step: idOf(feeder), port: MAIN, to: idOf(step) }) : added;
  });
}

const ORIGIN: Point = { x: 0, y: 0 };

export const connect = (wire: Wire): void => edit((pipeline) => graph.connect(pipeline, wire));

export const remove = (ids: readonly string[], wireIds: readonly string[] = []): void =>
  edit((pipeline) => graph.remove(pipeline, ids, wireIds));

export const renameStep = (from: string, to: string): void =>
  edit((pipeline) => graph.rename(pipeline, from, to), { select: [to] });

export function moveSteps(places: [string, Point][], options?: EditOptions): void {
  edit((pipeline) => {
    const moved = places.filter(([id, { x, y }]) => {
      const old = positionOf(pipeline, id);
      return old?.x !== Math.round(x) || old.y !== Math.round(y);
    });
    return moved.length > 0 ? withPositions(pipeline, moved) : pipeline;
  }, options);
}

export const arrange = (heights: Heights): void =>
  edit((pipeline) => arranged(pipeline, graph.wires(pipeline), heights));
