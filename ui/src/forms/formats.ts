import { editing } from "../bridge/editing";
import { useSteadyAnswer } from "../bridge/useSteadyAnswer";
import { asText, type JsonObject } from "../document/json";
import { currentDraft } from "../document/store";
import type { Schema } from "./schema";

/** The keys of the settings that are for other formats than the file's. One that is set always shows. */
export function useIdleSettings(schema: Schema, settings: JsonObject): string[] {
  const bound = Object.entries(schema.properties ?? {}).filter(([key, own]) => own["x-formats"] && !settings.has(key));
  const [chosen, path] = [asText(settings.get("format")), asText(settings.get("path"))];
  const question = bound.length > 0 && chosen === "" && path !== "" ? path : null;
  const { answer } = useSteadyAnswer(question, () => editing.formatOfPath(currentDraft(), path));
  const format = schema.properties?.format?.enum?.includes(chosen) ? chosen : answer;
  return format ? bound.filter(([, own]) => !own["x-formats"]?.includes(format)).map(([key]) => key) : [];
}
