import { create } from "zustand";
import type { Export } from "../bridge/contract";

export type Answer = "save" | "discard" | "stop" | "cancel";

export type Dialog =
  | { kind: "unsaved" | "running" }
  | { kind: "error"; title: string; message: string }
  | { kind: "exported"; result: Export };

export const useDialog = create<{ shown: (Dialog & { answer: (answer: Answer) => void }) | null }>(() => ({
  shown: null,
}));

/** Shows a dialog and resolves with the button that closed it. */
export function ask(dialog: Dialog): Promise<Answer> {
  useDialog.getState().shown?.answer("cancel");
  return new Promise((resolve) => {
    const answer = (given: Answer): void => {
      useDialog.setState({ shown: null });
      resolve(given);
    };
    useDialog.setState({ shown: { ...dialog, answer } });
  });
}
