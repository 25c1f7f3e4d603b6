import { bridge, messageOf } from "../bridge/bridge";
import { connectionsOf, withConnectionRenamed } from "../connections/connections";
import { INLETS } from "../document/actions";
import { cornerOf, fragmentOf, withFragment } from "../document/fragment";
import { asObject, stringify, unusedName } from "../document/json";
import { freePlace, keysOf, placeOf, type Point } from "../document/layout";
import { noteAt } from "../document/notes";
import { type Pipeline, writePipeline } from "../document/pipeline";
import { currentDraft, edit, useDocument } from "../document/store";
import { contentsOf } from "../files/contents";
import { attempt } from "../files/dialogs";
import { remark } from "../widgets/Remark";
import { counted } from "../widgets/words";
import { removeKeys } from "./selection";
import { selectedKeys, selectKeys } from "./store";
import { bringIntoView, focusCanvas, middleOfCanvas, placeUnder, pointerOnCanvas, showEverything } from "./view";

function summary(keys: string[]): string {
  const notes = keys.filter((key) => noteAt(key) !== undefined).length;
  const steps = keys.length - notes;
  return [steps > 0 && counted(steps, "step"), notes > 0 && counted(notes, "note")].filter(Boolean).join(" and ");
}

const named = (names: string[]): string => names.map((name) => `\`${name}\``).join(", ");

const selectionAsPipeline = (): Pipeline => fragmentOf(useDocument.getState().pipeline, selectedKeys(), INLETS);

const put = (verb: string, then?: (keys: string[]) => void): Promise<boolean> =>
  attempt("Nothing was copied", async () => {
    const keys = selectedKeys();
    const leftOut = await bridge.copySteps({ ...currentDraft(), text: writePipeline(selectionAsPipeline()) });
    then?.(keys);
    const credentials = ` Credentials stay off the clipboard: give ${named(leftOut)} a value after pasting.`;
    remark(`${verb} ${summary(keys)}.${leftOut.length > 0 ? credentials : ""}`);
    return true;
  });

export const copy = (): Promise<boolean> => put("Copied");
export const cut = (): Promise<boolean> => put("Cut", removeKeys);

function insert(fragment: Pipeline, wanted: Point): string[] {
  const { pipeline } = useDocument.getState();
  const corner = cornerOf(fragment);
  const shape = keysOf(fragment).map((key) => placeOf(fragment, key));
  const offsets = shape.map(({ x, y }) => ({ x: x - corner.x, y: y - corner.y }));
  const [merged, keys] = withFragment(pipeline, fragment, freePlace(pipeline, wanted, offsets), INLETS);
  edit(() => merged);
  selectKeys(keys);
  if (keysOf(pipeline).length === 0) showEverything();
  else bringIntoView(keys[0]);
  focusCanvas();
  return keys;
}

/** The shell has left out the connections that are the same here, so one with a name that is taken is another. */
function withOwnConnectionNames(fragment: Pipeline, pipeline: Pipeline): Pipeline {
  return [...connectionsOf(fragment).keys()].reduce((renamed, name) => {
    if (!connectionsOf(pipeline).has(name)) return renamed;
    const free = unusedName(name, (other) => connectionsOf(pipeline).has(other) || connectionsOf(renamed).has(other));
    return withConnectionRenamed(renamed, name, free);
  }, fragment);
}

export async function paste(): Promise<void> {
  const draft = currentDraft();
  const at = placeUnder(pointerOnCanvas() ?? middleOfCanvas());
  try {
    const pasted = contentsOf({ path: "The clipboard", text: await bridge.pasteSteps(draft) });
    const { pipeline, ticket } = useDocument.getState();
    if (ticket !== draft.ticket || keysOf(pasted).length === 0) return;
    const own = asObject(pipeline.get("params"));
    const differing = [...asObject(pasted.get("params"))]
      .filter(([name, value]) => own.has(name) && stringify(own.get(name) ?? null) !== stringify(value))
      .map(([name]) => name);
    const keys = insert(withOwnConnectionNames(pasted, pipeline), at);
    const kept = differing.length > 0 ? ` This pipeline keeps its own value for ${named(differing)}.` : "";
    remark(`Pasted ${summary(keys)}.${kept}`);
  } catch (error) {
    remark(messageOf(error));
  }
}

export function duplicate(): void {
  const fragment = selectionAsPipeline();
  remark(`Duplicated ${summary(insert(fragment, cornerOf(fragment)))}.`);
}
