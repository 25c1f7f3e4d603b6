import { create } from "zustand";
import { messageOf } from "../bridge/bridge";
import type { Reach } from "../bridge/contract";

export type Answer = "save" | "discard" | "stop" | "confirm" | "cancel";

export type Dialog =
  | { kind: "dry-pass" }
  | { kind: "save-test" }
  | { kind: "comparison" }
  | { kind: "unsaved" | "running" }
  /** Each line of a message is a paragraph. */
  | { kind: "message"; title: string; message: string }
  | { kind: "hosts"; reaches: Reach[] }
  | { kind: "conflict"; name: string }
  | { kind: "confirm"; title: string; message: string; action: string }
  | { kind: "export"; name: string };

export const useDialog = create<{ shown: (Dialog & { answer: (answer: Answer) => void }) | null }>(() => ({
  shown: null,
}));

/** Shows a dialog and resolves with the button that closed it. */
export function ask(dialog: Dialog): Promise<Answer> {
  useDialog.getState().shown?.answer("cancel");
  return new Promise((resolve) => {
    const answer = (given: Answer): void => {
      // Work that outlasts its dialog may answer again, when another is shown.
      if (useDialog.getState().shown?.answer === answer) useDialog.setState({ shown: null });
      resolve(given);
    };
    useDialog.setState({ shown: { ...dialog, answer } });
  });
}

export const tell = (title: string, lines: string[]): Promise<Answer> =>
  ask({ kind: "message", title, message: lines.join("\n") });

/** Runs an operation, shows why it failed if it did, and resolves with whether it was carried out. */
export async function attempt(title: string, operation: () => Promise<boolean>): Promise<boolean> {
  try {
    return await operation();
  } catch (error) {
    await tell(title, [messageOf(error)]);
    return false;
  }
}
