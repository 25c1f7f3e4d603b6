import { showTab } from "../app/panel";
import { bridge, messageOf } from "../bridge/bridge";
import type { PipelineFile } from "../bridge/contract";
import { graph } from "../document/actions";
import { asText } from "../document/json";
import { withEveryStepPlaced } from "../document/layout";
import { emptyPipeline, idOf, type Pipeline, readPipeline, stepsOf, writePipeline } from "../document/pipeline";
import { currentDraft, isUnsaved, load, select, useDocument } from "../document/store";
import { cancelRun, isActive, useRun } from "../run/store";
import { ask } from "./dialogs";

export const fileNameOf = (path: string): string => path.split(/[/\\]/).at(-1) ?? path;

/** Runs a file operation, shows why it failed if it did, and resolves with whether it was carried out. */
async function attempt(title: string, operation: () => Promise<boolean>): Promise<boolean> {
  try {
    return await operation();
  } catch (error) {
    await ask({ kind: "error", title, message: messageOf(error) });
    return false;
  }
}

function suggestedName(): string {
  const { path, pipeline } = useDocument.getState();
  if (path !== null) return fileNameOf(path);
  const words = asText(pipeline.get("name"))
    .toLowerCase()
    .match(/[\p{L}\d]+/gu);
  return `${words?.join("-") ?? "untitled"}.pipeline.json`;
}

function contentsOf({ path, text }: PipelineFile): Pipeline {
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
    const file = await bridge.saveAs(currentDraft(), suggestedName());
    if (!file) return false;
    const saved = readPipeline(file.text);
    const place = { path: file.path, folder: file.folder, typing: null };
    if (writePipeline(saved) === writePipeline(before.pipeline)) {
      useDocument.setState({ ...place, saved: before.pipeline });
    } else {
      // Paths were rewritten for the new folder. An undo would bring back ones that start from the old.
      useDocument.setState({ ...place, pipeline: saved, saved, past: [], future: [] });
    }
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
