import { getCurrentWindow } from "@tauri-apps/api/window";
import { showTab } from "../app/panel";
import { bridge, messageOf } from "../bridge/bridge";
import type { PipelineFile } from "../bridge/contract";
import { graph } from "../document/actions";
import { asText } from "../document/json";
import { withEveryStepPlaced } from "../document/layout";
import { emptyPipeline, idOf, type Pipeline, readPipeline, stepsOf, writePipeline } from "../document/pipeline";
import { currentDraft, fileNameOf, isUnsaved, load, select, useDocument } from "../document/store";
import { stateLeftBehind } from "../run/recovery";
import { cancelRun, isActive, useRun } from "../run/store";
import { ask, attempt, tell } from "./dialogs";

function suggestedName(): string {
  const { path, pipeline } = useDocument.getState();
  if (path !== null) return fileNameOf(path);
  const words = asText(pipeline.get("name"))
    .toLowerCase()
    .match(/[\p{L}\d]+/gu);
  return `${words?.join("-") ?? "untitled"}.pipeline.json`;
}

function contentsOf({ path, text }: Pick<PipelineFile, "path" | "text">): Pipeline {
  try {
    const pipeline = readPipeline(text);
    return withEveryStepPlaced(pipeline, graph.wires(pipeline));
  } catch (error) {
    throw new Error(`${path} was left as it is: ${messageOf(error)}.`, { cause: error });
  }
}

export const saveAs = (): Promise<boolean> =>
  attempt("The pipeline was not saved", async () => {
    const before = useDocument.getState();
    const draft = currentDraft();
    const file = await bridge.saveAs(draft, suggestedName());
    if (!file) return false;
    const saved = readPipeline(file.text);
    const place = { path: file.path, folder: file.folder, typing: null };
    if (writePipeline(saved) === writePipeline(before.pipeline)) {
      useDocument.setState({ ...place, saved: before.pipeline });
    } else {
      // Paths were rewritten for the new folder. An undo would bring back ones that start from the old.
      useDocument.setState({ ...place, pipeline: saved, saved, past: [], future: [] });
    }
    const [latest] = file.path === before.path ? [] : await bridge.runs(draft).catch(() => []);
    const warning = latest && stateLeftBehind(saved, latest);
    if (warning) await tell("Saved, without the run history", [warning]);
    return true;
  });

export function save(): Promise<boolean> {
  const { path, pipeline } = useDocument.getState();
  if (path === null) return saveAs();
  return attempt("The pipeline was not saved", async () => {
    await bridge.save(path, writePipeline(pipeline));
    useDocument.setState({ saved: pipeline, typing: null });
    return true;
  });
}

export const exportForRunner = (): Promise<boolean> =>
  attempt("The pipeline was not exported", async () => {
    const result = await bridge.export(currentDraft(), suggestedName());
    if (result) await ask({ kind: "exported", result });
    return result !== null;
  });

/** Resolves with whether the document may be closed, having asked about a run under way and about unsaved work. */
export async function mayLeave(): Promise<boolean> {
  if (isActive(useRun.getState())) {
    if ((await ask({ kind: "running" })) !== "stop") return false;
    await cancelRun();
  }
  if (!isUnsaved(useDocument.getState())) return true;
  const answer = await ask({ kind: "unsaved" });
  return answer === "save" ? save() : answer === "discard";
}

export async function quit(): Promise<void> {
  if (await mayLeave()) await getCurrentWindow().destroy();
}

const openFrom = (fetch: () => Promise<PipelineFile | null>): Promise<boolean> =>
  attempt("The pipeline was not opened", async () => {
    const file = (await mayLeave()) && (await fetch());
    if (!file) return false;
    load(contentsOf(file), file.path, file.folder);
    showTab("data");
    return true;
  });

export const open = (): Promise<boolean> => openFrom(() => bridge.open(useDocument.getState().folder));

export const openArgument = (): Promise<boolean> => openFrom(bridge.openArgument);

/** Opens an example with its first step selected, so that there are records to look at straight away. */
export async function openExample(name: string): Promise<void> {
  if (await openFrom(() => bridge.openExample(name)))
    select(stepsOf(useDocument.getState().pipeline).slice(0, 1).map(idOf));
}

export const startNew = (): Promise<boolean> =>
  attempt("No new pipeline was started", async () => {
    if (!(await mayLeave())) return false;
    load(emptyPipeline(), null, await bridge.homeFolder());
    showTab("data");
    return true;
  });

export const importFromGraphChain = (): Promise<boolean> =>
  attempt("The pipeline was not imported", async () => {
    const imported = (await mayLeave()) && (await bridge.importGraphChain(useDocument.getState().folder));
    if (!imported) return false;
    const [{ text, notes }, folder] = imported;
    load(contentsOf({ path: "The import", text }), null, folder);
    useDocument.setState({ saved: emptyPipeline() });
    showTab("data");
    if (notes.length > 0) await tell("Imported from GraphChain", notes);
    return true;
  });

export const exportToGraphChain = (): Promise<boolean> =>
  attempt("The pipeline was not exported", async () => {
    const name = suggestedName().replace(/(\.pipeline)?(\.json)?$/, ".graphchain.json");
    const exported = await bridge.exportGraphChain(currentDraft(), name);
    if (exported) await tell("Exported to GraphChain", [`Written to \`${exported[1]}\`.`, ...exported[0].notes]);
    return exported !== null;
  });
