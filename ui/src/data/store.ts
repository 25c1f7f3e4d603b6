import { create } from "zustand";
import type { Selection } from "../bridge/contract";

export type Form = "table" | "tree" | "raw";

interface DataState {
  form: Form;
  search: string;
  /** Whether a step's input is shown beside its output. */
  beside: boolean;
  /** The widths that the user has given columns, by path. They hold for every step. */
  widths: ReadonlyMap<string, number>;
}

export const useData = create<DataState>(() => ({ form: "table", search: "", beside: false, widths: new Map() }));

const NARROWEST = 48;

export const resizeColumn = (path: string, width: number): void =>
  useData.setState(({ widths }) => ({ widths: new Map(widths).set(path, Math.max(NARROWEST, Math.round(width))) }));

/** The records that a view shows. */
export interface Scope {
  selection: Selection;
  /** The serial of the search that found them. Without one, they are the preview's. */
  found: number | null;
  /** The step whose input they are, if they are shown as that. */
  into: string | null;
}
