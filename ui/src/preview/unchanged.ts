type Holder = Record<string, unknown>;

const isHolder = (value: unknown): value is Holder => typeof value === "object" && value !== null;

/** `now`, in which every part that equals its part of `before` is that very object, so what watches it stays still. */
export function keepUnchanged<T>(before: unknown, now: T): T {
  if (before === now || !isHolder(before) || !isHolder(now) || Array.isArray(before) !== Array.isArray(now)) return now;
  const keys = Object.keys(before);
  const entries = Object.entries(now).map(([key, value]) => [key, keepUnchanged(before[key], value)] as const);
  const isSame =
    keys.length === entries.length && entries.every(([key, value], at) => keys[at] === key && before[key] === value);
  if (isSame) return before as T;
  return (Array.isArray(now) ? entries.map(([, value]) => value) : Object.fromEntries(entries)) as T;
}
