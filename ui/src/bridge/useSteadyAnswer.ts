import { useState } from "react";
import { type Answered, useAnswer } from "./useAnswer";

/** As `useAnswer`, but the last answer stays until the next has come, so that nothing flickers while the user types. */
export function useSteadyAnswer<T>(
  question: string | null,
  ask: () => Promise<T>,
  delayMs = 0,
): Answered<T> & { isPending: boolean } {
  const fresh = useAnswer(question, ask, delayMs);
  const [last, setLast] = useState<Answered<T>>({});
  const hasCome = "answer" in fresh || "error" in fresh;
  if (hasCome && fresh !== last) setLast(fresh);
  return question === null ? { isPending: false } : { ...(hasCome ? fresh : last), isPending: !hasCome };
}
