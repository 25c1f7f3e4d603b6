import { bridge } from "../bridge/bridge";
import { currentDraft, useDocument } from "../document/store";
import { save } from "../files/actions";
import { ask } from "../files/dialogs";
import { remembersDeliveries } from "./recovery";
import { optionsOf, startRun } from "./store";

/** Known records and share datasets do not move with the first save, so a later run would not know what this one sent. */
async function needsFileFirst(): Promise<boolean> {
  const { path, pipeline } = useDocument.getState();
  return path === null && remembersDeliveries(pipeline) && bridge.needsDryPass(currentDraft(), optionsOf(false));
}

/** Starts a real run, once the pipeline has the file that it needs. */
export async function beginRun(): Promise<void> {
  if (await needsFileFirst()) {
    const message = "What a run delivers is remembered with the pipeline’s file, so that nothing is sent twice.";
    const answer = await ask({ kind: "confirm", title: "Save it before it runs?", message, action: "Save…" });
    if (answer !== "confirm" || !(await save())) return;
  }
  startRun(false);
}
