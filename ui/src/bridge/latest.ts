/**
 * Returns a function that asks one question at a time: each call aborts the one before, and only the newest
 * call's answer or error is ever delivered. Without a delay it asks before the window is next painted.
 */
export function latestOnly<T>(
  onAnswer: (answer: T) => void,
  onError: (error: unknown) => void,
  delayMs: number,
): (ask: ((signal: AbortSignal) => Promise<T>) | null) => void {
  let current: AbortController | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  return (ask) => {
    current?.abort();
    clearTimeout(timer);
    if (!ask) return;
    current = new AbortController();
    const { signal } = current;
    const start = (): void => {
      if (signal.aborted) return;
      ask(signal).then(
        (answer) => signal.aborted || onAnswer(answer),
        (error: unknown) => signal.aborted || onError(error),
      );
    };
    if (delayMs > 0) timer = setTimeout(start, delayMs);
    else queueMicrotask(start);
  };
}
