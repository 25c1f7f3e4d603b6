import type { Cell } from "../bridge/contract";
import { type Fields, flatten } from "../preview/cells";

export interface FieldChange {
  change: "same" | "added" | "changed" | "renamed" | "removed";
  path: string;
  value: Cell;
  oldValue?: Cell;
  oldPath?: string;
}

const isSame = (a: Cell | undefined, b: Cell): boolean => JSON.stringify(a) === JSON.stringify(b);

/**
 * How a record differs after a step. A field counts as renamed only when exactly one field with its value went
 * and exactly one came; with more, which became which would be a guess.
 */
export function diffFields(before: Fields, after: Fields): FieldChange[] {
  const old = new Map(flatten(before));
  const now = new Map(flatten(after));
  const gone = [...old].filter(([path]) => !now.has(path));
  const come = [...now].filter(([path]) => !old.has(path));
  const changes = [...now].map(([path, value]): FieldChange => {
    const oldValue = old.get(path);
    if (oldValue !== undefined) {
      return isSame(oldValue, value) ? { change: "same", path, value } : { change: "changed", path, value, oldValue };
    }
    const [origin, ...rivals] = gone.filter(([, other]) => isSame(other, value));
    const isRename = origin && rivals.length === 0 && come.filter(([, other]) => isSame(other, value)).length === 1;
    return isRename ? { change: "renamed", path, value, oldPath: origin[0] } : { change: "added", path, value };
  });
  const removed = gone.filter(([path]) => !changes.some(({ oldPath }) => oldPath === path));
  return [...changes, ...removed.map(([path, value]): FieldChange => ({ change: "removed", path, value }))];
}
