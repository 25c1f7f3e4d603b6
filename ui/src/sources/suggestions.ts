import { create } from "zustand";
import { showTab } from "../app/panel";
import { bridge } from "../bridge/bridge";
import type { SourceOffer } from "../bridge/contract";
import { stepInfo } from "../catalogue/store";
import { addStepAt } from "../document/actions";
import { asObject, asText, type JsonObject, parse, patched, stringify, withEntry } from "../document/json";
import { freePlace, type Point } from "../document/layout";
import { findStep, type Step } from "../document/pipeline";
import { edit, fileNameOf, useDocument } from "../document/store";
import { withSetting } from "../forms/scope";

export const READ_FILE = "read_file";

/** The settings that say which records a file has. They are suggested together. */
const SHAPE = ["sheets", "select", "lists", "columns"];

/** What is left for the user to decide about each file, by the `path` that names it. */
export const useOffers = create<{ byPath: ReadonlyMap<string, SourceOffer[]> }>(() => ({ byPath: new Map() }));

const setOffers = (path: string, offers: SourceOffer[]): void =>
  useOffers.setState(({ byPath }) => ({ byPath: new Map(byPath).set(path, offers) }));

export const forgetOffersOnOpen = (): void =>
  void useDocument.subscribe(
    (now, before) => now.opened === before.opened || useOffers.setState({ byPath: new Map() }),
  );

/** Undefined if another pipeline was opened while the file was read. */
async function suggestionFor(file: string): Promise<{ settings: JsonObject; offers: SourceOffer[] } | undefined> {
  const { folder, opened } = useDocument.getState();
  const { settings, offers } = await bridge.suggestSource(file, folder);
  return useDocument.getState().opened === opened ? { settings: asObject(parse(settings)), offers } : undefined;
}

const changeStep = (id: string, change: (step: Step) => Step): void =>
  edit((pipeline) => withSetting(pipeline, id, [], change(findStep(pipeline, id) ?? new Map())));

export async function addSource(file: string, at: Point): Promise<void> {
  const [info, found] = [stepInfo(READ_FILE), await suggestionFor(file)];
  if (!info || !found) return;
  const starter = stringify(new Map([["name", fileNameOf(file)], ...found.settings]));
  addStepAt({ ...info, starter }, freePlace(useDocument.getState().pipeline, at));
  setOffers(asText(found.settings.get("path")), found.offers);
  showTab("data");
}

const reshaped = (step: Step, settings: JsonObject): Step =>
  SHAPE.reduce((so, key) => withEntry(so, key, settings.get(key)), step);

/** A step that is named after its file takes the name of the next. */
function withFile(step: Step, path: string): Step {
  const isNamedAfter = step.get("name") === fileNameOf(asText(step.get("path")));
  return withEntry(isNamedAfter ? withEntry(step, "name", fileNameOf(path)) : step, "path", path);
}

/**
 * Points a source at a file, which `path` names as its setting does. Columns that are set already stay unless `anew`,
 * since the steps below rely on them. Resolves with whether the file gave anything to go by.
 */
export async function suggestSettings(id: string, path: string, anew: boolean): Promise<boolean> {
  const found = await suggestionFor(path.replaceAll("$${", "${"));
  if (!found) return false;
  const hasShape = SHAPE.some((key) => found.settings.has(key));
  const step = findStep(useDocument.getState().pipeline, id);
  const keeps = anew ? !hasShape : asObject(step?.get("columns")).size > 0;
  changeStep(id, (now) => withFile(keeps ? now : reshaped(now, found.settings), path));
  setOffers(path, keeps && !anew ? [] : found.offers);
  return hasShape || found.offers.length > 0;
}

/** Applies one of an offer's choices, or without one dismisses it. */
export function settle(id: string, path: string, offer: SourceOffer, patch?: string): void {
  const changes = asObject(patch === undefined ? undefined : parse(patch));
  if (changes.size > 0) changeStep(id, (step) => patched(step, changes));
  // The other offers are about the records that were read until now.
  const others = changes.has("select") ? [] : (useOffers.getState().byPath.get(path) ?? []);
  setOffers(
    path,
    others.filter((other) => other !== offer),
  );
}
