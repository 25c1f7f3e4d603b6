import { create } from "zustand";
import type { Path } from "../document/json";

export const PIPELINE_TABS = {
  params: "Parameters",
  connections: "Connections",
  environments: "Environments",
  secrets: "Secrets",
};

export type PipelineTab = keyof typeof PIPELINE_TABS;

export const usePipelineTab = create<PipelineTab>(() => "connections");

/** Turns the pipeline's settings to the panel that has this one. */
export function showSettingsFor([key]: Path): void {
  if (Object.hasOwn(PIPELINE_TABS, key ?? "")) usePipelineTab.setState(key as PipelineTab, true);
}
