import { getCurrentWindow } from "@tauri-apps/api/window";
import { showTab } from "../app/panel";
import { bridge } from "../bridge/bridge";
import type { KeptWork, OnDisk, Opened } from "../bridge/contract";
import { asText } from "../document/json";
import { emptyPipeline, idOf, readPipeline, stepsOf, writePipeline } from "../document/pipeline";
import { currentDraft, fileNameOf, isUnsaved, load, select, useDocument } from "../document/store";
import { stateLeftBehind } from "../run/recovery";
import { cancelRun, isActive, useRun } from "../run/store";
import { contentsOf } from "./contents";
import { ask, attempt, tell } from "./dialogs";
import { isFileLost, noteFound, reload, withFile } from "./disk";
import { findLeftBehind, forgetUnsavedWork, restoreWork } from "./unsaved";

function suggestedName(): string {
  const { path, pipeline } = useDocument.getState();
  if (path !== null) return fileNameOf(path);
  const words = asText(pipeline.get("name"))
    .toLowerCase()
    .match(/[\p{L}\d]+/gu);
  return `${words?.join("-") ?? "untitled"}.pipeline.json`;
}

export const saveAs = (): Promise<boolean> =>
  attempt("The pipeline was not saved", async () => {
    const before = useDocument.getState();
    const draft = currentDraft();
    const file = await withFile(() => bridge.saveAs(draft, suggestedName()));
    if (!file) return false;
    noteFound({ state: "same" });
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

const write = (overwrite: boolean): Promise<OnDisk> =>
  withFile(async () => {
    const { pipeline } = useDocument.getState();
    const found = await bridge.save(currentDraft(), overwrite);
    if (found.state === "same") useDocument.setState({ saved: pipeline, typing: null });
    noteFound(found);
    return found;
  });

export function save(): Promise<boolean> {
  const { path } = useDocument.getState();
  if (path === null) return saveAs();
  return attempt("The pipeline was not saved", async () => {
    let found = await write(false);
    if (found.state === "changed") {
      const answer = await ask({ kind: "conflict", name: fileNameOf(path) });
      if (answer !== "confirm") return answer === "save" && saveAs();
      found = await write(true);
    }
    if (found.state !== "damaged") return true;
    const title = "The pipeline was not saved";
    return (
      (await ask({ kind: "confirm", title, message: found.message, action: "Save as…" })) === "confirm" && saveAs()
    );
  });
}

export const loadFileVersion = (): Promise<boolean> =>
  attempt("The file was not loaded", () => reload().then(() => true));

export const exportForRunner = (): Promise<unknown> => ask({ kind: "export", name: suggestedName() });

/** Resolves with whether the document may be closed, having asked about a run under way and about unsaved work. */
async function mayLeave(): Promise<boolean> {
  if (isActive(useRun.getState())) {
    if ((await ask({ kind: "running" })) !== "stop") return false;
    await cancelRun();
  }
  if (!isUnsaved(useDocument.getState()) && !isFileLost()) return true;
  const answer = await ask({ kind: "unsaved" });
  return answer === "save" ? save() : answer === "discard";
}

export async function quit(): Promise<void> {
  if (!(await mayLeave())) return;
  await forgetUnsavedWork();
  await getCurrentWindow().destroy();
}

const openFrom = (fetch: () => Promise<Opened | null>): Promise<boolean> =>
  attempt("The pipeline was not opened", async () => {
    const opened = (await mayLeave()) && (await fetch());
    if (!opened) return false;
    const { file, ticket } = opened;
    load(contentsOf(file), file.path, file.folder, ticket);
    showTab("data");
    return true;
  });

export const open = (): Promise<boolean> => openFrom(() => bridge.open(useDocument.getState().folder));

export const openRecent = (path: string): Promise<boolean> => openFrom(() => bridge.openRecent(path));

export const restoreLeftBehind = (work: KeptWork): Promise<boolean> =>
  attempt("The work was not restored", async () => {
    if (!(await mayLeave())) return false;
    await restoreWork(work).finally(findLeftBehind);
    showTab("data");
    return true;
  });

export const discardLeftBehind = ({ id }: KeptWork): Promise<boolean> =>
  attempt("The work was not discarded", async () => {
    const question = { title: "Discard the unsaved work?", message: "It cannot be brought back.", action: "Discard" };
    if ((await ask({ kind: "confirm", ...question })) !== "confirm") return false;
    await bridge.discardWork(id).finally(findLeftBehind);
    return true;
  });

export const openArgument = (): Promise<boolean> => openFrom(bridge.openArgument);

/** Opens an example with its first step selected, so that there are records to look at straight away. */
export async function openExample(name: string): Promise<void> {
  if (await openFrom(() => bridge.openExample(name)))
    select(stepsOf(useDocument.getState().pipeline).slice(0, 1).map(idOf));
}

export const startNew = (): Promise<boolean> =>
  attempt("No new pipeline was started", async () => {
    if (!(await mayLeave())) return false;
    load(emptyPipeline(), null, ...(await Promise.all([bridge.homeFolder(), bridge.begin()])));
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
    if (notes.length > 0) await tell("The pipeline was imported", notes);
    return true;
  });

export const exportToGraphChain = (): Promise<boolean> =>
  attempt("The pipeline was not exported", async () => {
    const name = suggestedName().replace(/(\.pipeline)?(\.json)?$/, ".graphchain.json");
    const exported = await bridge.exportGraphChain(currentDraft(), name);
    if (exported) await tell("Exported to GraphChain", [`Written to \`${exported[1]}\`.`, ...exported[0].notes]);
    return exported !== null;
  });
