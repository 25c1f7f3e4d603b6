import { create } from "zustand";
import { selectedStep, useDocument } from "../document/store";

export const WIDE_PIXELS = 720;

/** Whether a step's settings are spread out, with a rule on one row and a request beside its form. */
export const useWide = create(() => false);

export const toggleWide = (): void => useWide.setState((isWide) => !isWide, true);

useDocument.subscribe((state) => selectedStep(state) === undefined && useWide.setState(false, true));
