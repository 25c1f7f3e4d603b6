import { useEffect, useEffectEvent, useState } from "react";
import { messageOf } from "./bridge";
import { latestOnly } from "./latest";

export interface Answered<T> {
  answer?: T;
  error?: string;
}

/** Asks the shell again whenever `question` changes, and not at all while it is null. An older answer is never given. */
export function useAnswer<T>(
  question: string | null,
  ask: (signal: AbortSignal) => Promise<T>,
  delayMs = 0,
): Answered<T> {
  const [last, setLast] = useState<Answered<T> & { question: string }>();
  const askNow = useEffectEvent(ask);
  useEffect(() => {
    if (question === null) return;
    const latest = latestOnly<T>(
      (answer) => setLast({ question, answer }),
      (error) => setLast({ question, error: messageOf(error) }),
      delayMs,
    );
    latest((signal) => askNow(signal));
    return () => latest(null);
  }, [question, delayMs]);
  return last?.question === question ? last : {};
}
