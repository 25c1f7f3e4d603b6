import type { StepInfo } from "../bridge/contract";
import { StepIcon } from "../catalogue/StepIcon";
import { isSource, isWriter, offeredSteps, stepInfo } from "../catalogue/store";
import { addStepAt, appendStep, spliceStep } from "../document/actions";
import { freePlace, NODE_SIZE, type Point, withPositions } from "../document/layout";
import { unusedName } from "../document/json";
import { keyOfNote, notesOf, withNote } from "../document/notes";
import { findStep, MAIN, stepsOf, typeOf } from "../document/pipeline";
import { edit, selectedStep, useDocument } from "../document/store";
import type { Wire } from "../document/wiring";
import { pick } from "../widgets/Picker";
import { selectedWires, selectKeys, useCanvas, type WireEdge } from "./store";
import {
  bringIntoView,
  focusCanvas,
  isInView,
  middleOfCanvas,
  nodeAt,
  placeUnder,
  pointerOnCanvas,
  showEverything,
  wiresAt,
} from "./view";

/** With more steps than this, showing them all would make them too small to read. */
const MOST_TO_FIT = 8;

export const fitsInWire = (info: StepInfo | undefined): boolean =>
  info !== undefined && !isSource(info.type) && !isWriter(info);

/** The wire at a point of the window, if this kind of step could go in the middle of one. */
export const spliceTargetAt = (info: StepInfo, at: Point): WireEdge | undefined =>
  fitsInWire(info) && !nodeAt(at) ? wiresAt(at)[0] : undefined;

export function dropStep(info: StepInfo, pointer: Point): void {
  if (!document.elementFromPoint(pointer.x, pointer.y)?.closest(".canvas")) return;
  focusCanvas();
  const wire = spliceTargetAt(info, pointer)?.data?.wire;
  if (wire) spliceStep(info, wire);
  else addStepAt(info, placeUnder(pointer));
}

/** Adds a step without a pointer to place it. */
export function appendInView(info: StepInfo): void {
  const id = appendStep(info);
  if (stepsOf(useDocument.getState().pipeline).length > MOST_TO_FIT) bringIntoView(id);
  else if (!isInView(id)) showEverything();
}

function chooseType(
  title: string,
  fits: (info: StepInfo) => boolean,
  at?: Point,
  query?: string,
): Promise<StepInfo | undefined> {
  const choices = offeredSteps()
    .filter(fits)
    .map((info) => ({
      value: info,
      label: info.title,
      icon: <StepIcon info={info} />,
      detail: info.summary,
      keywords: info.type,
    }));
  return pick<StepInfo>({ title, choices, at, query });
}

/** Adds a step by its name: into the wire or at the place that is pointed at, or else after the selected step. */
export async function quickAdd(query = ""): Promise<void> {
  const pointer = pointerOnCanvas();
  const at = pointer && !nodeAt(pointer) ? pointer : undefined;
  const state = useDocument.getState();
  const wire = ((state.selected.length === 0 && selectedWires()[0]) || (at && wiresAt(at)[0]))?.data?.wire;
  const info = await chooseType(
    wire ? "Put a step in this wire" : "Add a step",
    wire ? fitsInWire : () => true,
    at,
    query,
  );
  if (!info) return;
  const feeder = findStep(state.pipeline, selectedStep(state) ?? "");
  const isFed = feeder && !isWriter(stepInfo(typeOf(feeder))) && !isSource(info.type);
  if (wire) bringIntoView(spliceStep(info, wire));
  else if (!at) appendInView(info);
  else addStepAt(info, placeUnder(at), isFed ? (to) => ({ step: state.selected[0] ?? "", port: MAIN, to }) : undefined);
  focusCanvas();
}

/** Adds a step where a wire was let go. `wireTo` completes that wire with the new step's id. */
export async function addAtLooseEnd(at: Point, isFed: boolean, wireTo: (id: string) => Wire): Promise<void> {
  const fits = (info: StepInfo): boolean => (isFed ? !isSource(info.type) : !isWriter(info));
  const info = await chooseType(isFed ? "Add the next step" : "Add the step before", fits, at);
  if (!info) return;
  // Its dot goes where the wire ends. Centred there, it would lie over the wire.
  const { x, y } = placeUnder(at);
  const place = { x: x + ((isFed ? 1 : -1) * NODE_SIZE.width) / 2, y };
  bringIntoView(addStepAt(info, freePlace(useDocument.getState().pipeline, place), wireTo));
  focusCanvas();
}

export function addNote(): void {
  const { pipeline } = useDocument.getState();
  const id = unusedName("note", (name) => notesOf(pipeline).has(name));
  const [key, place] = [keyOfNote(id), freePlace(pipeline, placeUnder(pointerOnCanvas() ?? middleOfCanvas()))];
  edit((now) => withPositions(withNote(now, id, ""), [[key, place]]), { typing: key });
  const { typing } = useDocument.getState();
  selectKeys([key]);
  // Selecting ends a burst of typing, but the note and its first words are one undo step.
  useDocument.setState({ typing });
  useCanvas.setState({ writing: key });
  bringIntoView(key);
}
