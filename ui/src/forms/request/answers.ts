import { create } from "zustand";
import { useDocument } from "../../document/store";

/** Samples of an API's answer, for as long as the pipeline is open. They are real data, and are never saved. */
const useAnswers = create<Record<string, string>>(() => ({}));

const keyOf = (opened: unknown, step: string | null): string => JSON.stringify([opened, step]);

export const noteAnswer = (step: string | null, answer: string): void =>
  useAnswers.setState({ [keyOf(useDocument.getState().opened, step)]: answer });

export function useSampleAnswer(step: string | null): string | undefined {
  const opened = useDocument((state) => state.opened);
  return useAnswers((answers) => answers[keyOf(opened, step)]);
}
