import type { StepInfo } from "../bridge/contract";

/** A type of step that does quite different things is offered once for each, by the value of its `template`. */
export interface Preset extends StepInfo {
  template: string;
}

interface Written extends Pick<Preset, "title" | "summary" | "icon" | "template"> {
  starter: unknown;
}

export function presetsOf(info: StepInfo): Preset[] {
  const written = (info.schema as { "x-presets"?: Written[] })["x-presets"] ?? [];
  return written.map((preset) => ({ ...info, ...preset, starter: JSON.stringify(preset.starter) }));
}
