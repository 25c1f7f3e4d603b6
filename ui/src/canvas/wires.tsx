import type { Connection, Edge, OnConnectEnd } from "@xyflow/react";
import { StepIcon } from "../catalogue/StepIcon";
import { infoOf, isSource, labelOf, sideOf } from "../catalogue/store";
import { connect, graph, moveIntoWire, remove } from "../document/actions";
import { findStep, idOf, MAIN, type Step, stepsOf, typeOf } from "../document/pipeline";
import { selectedStep, useDocument } from "../document/store";
import { canConnect, referenceTo, type Wire, wireId } from "../document/wiring";
import { usePreview } from "../preview/store";
import { type Choice, pick } from "../widgets/Picker";
import { remark } from "../widgets/Remark";
import { addAtLooseEnd } from "./adding";
import { INPUT } from "./store";
import { bringIntoView } from "./view";

const sideAt = (handle: string | null | undefined): string | undefined =>
  handle && handle !== INPUT ? handle : undefined;

const wireOf = ({ source, sourceHandle, target, targetHandle }: Connection | Edge): Wire => ({
  step: source,
  port: sourceHandle ?? MAIN,
  to: target,
  side: sideAt(targetHandle),
});

function isAllowed(wire: Wire, wires = graph.wires(useDocument.getState().pipeline)): boolean {
  const { pipeline } = useDocument.getState();
  const target = findStep(pipeline, wire.to);
  const hasEnds = findStep(pipeline, wire.step) !== undefined && target !== undefined;
  return hasEnds && !isSource(typeOf(target)) && canConnect(wire, wires);
}

export const isValidConnection = (connection: Connection | Edge): boolean => isAllowed(wireOf(connection));
export const onConnect = (connection: Connection): void => connect(wireOf(connection));

/** A wire may be let go anywhere on a step, not only on its small dot. On empty canvas, it asks for a new step. */
export const onConnectEnd: OnConnectEnd = (event, { isValid, fromHandle }) => {
  if (isValid || !fromHandle || !("clientX" in event)) return;
  const under = document.elementFromPoint(event.clientX, event.clientY);
  const isForward = fromHandle.type === "source";
  const row = under?.closest<HTMLElement>(".port-row")?.dataset;
  const wireTo = (id: string): Wire =>
    isForward
      ? { step: fromHandle.nodeId, port: fromHandle.id ?? MAIN, to: id, side: row?.side }
      : { step: id, port: row?.port ?? MAIN, to: fromHandle.nodeId, side: sideAt(fromHandle.id) };
  const other = under?.closest<HTMLElement>(".react-flow__node")?.dataset.id;
  if (other !== undefined && isAllowed(wireTo(other))) connect(wireTo(other));
  if (other === undefined && under?.closest(".react-flow__pane"))
    void addAtLooseEnd({ x: event.clientX, y: event.clientY }, isForward, wireTo);
};

export const choiceOfStep = (step: Step): Choice<string> => ({
  value: idOf(step),
  label: labelOf(step),
  icon: <StepIcon info={infoOf(step)} />,
  detail: idOf(step),
});

const described = (wire: Wire): string => `${referenceTo(wire)} → ${wire.to}${wire.side ? ` (${wire.side})` : ""}`;

const chooseWire = (title: string, wires: Wire[], whenNone: string): Promise<Wire | undefined> =>
  pick({ title, whenNone, choices: wires.map((wire) => ({ value: wire, label: described(wire) })) });

/** Wires the selected step to another, by keyboard. */
export async function wireFromSelected(): Promise<void> {
  const state = useDocument.getState();
  const [from = "", wires] = [selectedStep(state), graph.wires(state.pipeline)];
  const ports = usePreview.getState().preview?.check.steps[from]?.ports ?? [MAIN];
  const choices = ports.flatMap((port) =>
    stepsOf(state.pipeline).flatMap((step) =>
      [...new Set([undefined, sideOf(typeOf(step))])].map((side): Choice<Wire> => {
        const wire = { step: from, port, to: idOf(step), side };
        return Object.assign(choiceOfStep(step), { value: wire, detail: described(wire) });
      }),
    ),
  );
  const wire = await pick({
    title: "Wire it to",
    choices: choices.filter(({ value }) => isAllowed(value, wires)),
    whenNone: "No step can take its records. Add one first.",
  });
  if (!wire) return;
  connect(wire);
  remark(`Wired ${described(wire)}.`);
}

export async function unwireSelected(): Promise<void> {
  const { pipeline, selected } = useDocument.getState();
  const own = graph.wires(pipeline).filter(({ step, to }) => selected.includes(step) || selected.includes(to));
  const wire = await chooseWire("Remove a wire", own, "This step has no wires.");
  if (!wire) return;
  remove([], [wireId(wire)]);
  remark(`Removed the wire ${described(wire)}.`);
}

export function spliceExisting(id: string, wire: Wire): void {
  moveIntoWire(id, wire);
  bringIntoView(id);
  remark(`\`${id}\` now comes between \`${wire.step}\` and \`${wire.to}\`.`);
}

export async function spliceSelected(): Promise<void> {
  const state = useDocument.getState();
  const id = selectedStep(state) ?? "";
  const wires = graph.wires(state.pipeline).filter((wire) => graph.canMoveInto(state.pipeline, id, wire));
  const wire = await chooseWire("Move it into a wire", wires, "There is no other wire.");
  if (wire) spliceExisting(id, wire);
}
