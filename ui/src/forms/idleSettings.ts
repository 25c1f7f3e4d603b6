import { editing } from "../bridge/editing";
import { useSteadyAnswer } from "../bridge/useSteadyAnswer";
import { asText, type JsonObject } from "../document/json";
import { currentDraft } from "../document/store";
import { defaultOf, type Schema } from "./schema";

const FOR_A_BODY = ["body", "content_type", "sql_dialect", "read_only"];

interface IdleSettings {
  /** The keys of those for other formats than the file's, or for a body that the method has none of. */
  idle: string[];
  /** While the format is not known, the keys of those that only a workbook has. */
  unlikely: string[];
}

/** The settings that need not be shown. One that is set is never among them. */
export function useIdleSettings(schema: Schema, settings: JsonObject): IdleSettings {
  const unset = Object.entries(schema.properties ?? {}).filter(([key]) => !settings.has(key));
  const notFor = (format: string): string[] =>
    unset.flatMap(([key, own]) => (own["x-formats"]?.includes(format) === false ? key : []));
  const [chosen, path] = [asText(settings.get("format")), asText(settings.get("path"))];
  const question = unset.some(([, own]) => own["x-formats"]) && chosen === "" && path !== "" ? path : null;
  const { answer } = useSteadyAnswer(question, () => editing.formatOfPath(currentDraft(), path));
  const format = schema.properties?.format?.enum?.includes(chosen) ? chosen : answer;

  const method = asText(settings.get("method") ?? defaultOf(schema.properties?.method ?? {}));
  const isBodiless = (method === "GET" || method === "HEAD") && !settings.has("body");
  return {
    idle: [...(format ? notFor(format) : []), ...FOR_A_BODY.filter((key) => isBodiless && !settings.has(key))],
    unlikely: format ? [] : notFor("json"),
  };
}
