const pending = new Set<Promise<unknown>>();

/** Notes an edit that has to ask the shell first. */
export function notePending<T>(edit: Promise<T>): Promise<T> {
  pending.add(edit);
  return edit.finally(() => pending.delete(edit));
}

/** Resolves once the pipeline has all that the user has done, so that it is in what is then saved or run. */
export const editsApplied = (): Promise<unknown> => Promise.allSettled(pending);
