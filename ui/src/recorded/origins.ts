import { create } from "zustand";
import { bridge } from "../bridge/bridge";
import type { Origins } from "../bridge/contract";
import { currentDraft } from "../document/store";
import { attempt } from "../files/dialogs";
import { refreshPreview, usePreview } from "../preview/store";
import { keepUnchanged } from "../preview/unchanged";

const NONE: Origins = { answered: null, pinned: [], trouble: null };

/** Where the preview on screen got its records and answers. */
export const useOrigins = create<Origins>(() => NONE);

export function keepOriginsFresh(): void {
  usePreview.subscribe(({ serial }, before) => {
    if (serial === before.serial) return;
    const show = (origins: Origins): void => {
      if (usePreview.getState().serial === serial)
        useOrigins.setState(keepUnchanged(useOrigins.getState(), origins), true);
    };
    if (serial === null) show(NONE);
    else bridge.origins(currentDraft()).then(show, () => show(NONE));
  });
}

const thenPreview = (title: string, change: () => Promise<void>): Promise<boolean> =>
  attempt(title, async () => {
    await change();
    refreshPreview();
    return true;
  });

export const askAgain = (): Promise<boolean> => thenPreview("The preview was not refreshed", bridge.forgetAnswers);

export const pin = (step: string): Promise<boolean> =>
  thenPreview("The sample was not pinned", () => bridge.pin(currentDraft(), step));

/** Without a step, every pin goes. */
export const unpin = (step: string | null): Promise<boolean> =>
  thenPreview("The sample is still pinned", () => bridge.unpin(currentDraft(), step));

/** The time, with the day unless that is today. */
export function moment(milliseconds: number): string {
  const at = new Date(milliseconds);
  const time = at.toLocaleTimeString("en-GB");
  if (at.toDateString() === new Date().toDateString()) return time;
  return `${at.toLocaleDateString("en-GB", { dateStyle: "medium" })}, ${time}`;
}
