import { create } from "zustand";
import { showTab } from "../app/panel";
import { useDocument } from "../document/store";
import { save } from "../files/actions";
import { ask, tell } from "../files/dialogs";

/** Rises whenever the tests are to be run again although the pipeline is the same. */
export const useTestRound = create<{ round: number }>(() => ({ round: 0 }));

export function runTests(): void {
  useTestRound.setState(({ round }) => ({ round: round + 1 }));
  showTab("tests");
}

export const hasFile = (): boolean => useDocument.getState().path !== null;

/** Tests lie beside the pipeline's file, so one that has none is saved first. */
export async function saveAsTest(): Promise<void> {
  if (hasFile() || (await save())) await ask({ kind: "save-test" });
}

export async function testWasSaved(notes: string[]): Promise<void> {
  runTests();
  if (notes.length > 0) await tell("The test is saved", notes);
}

export const compareWithSaved = (): Promise<unknown> => ask({ kind: "comparison" });
