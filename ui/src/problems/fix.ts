import type { Problem } from "../bridge/contract";
import { isObject, withKeyRenamed } from "../document/json";
import type { Pipeline } from "../document/pipeline";
import { readSetting, withSetting } from "../forms/scope";
import { toUnits } from "./problems";

/** Applies a problem's suggestion to the text range, the key or the whole value that it is about. */
export function withSuggestion(pipeline: Pipeline, problem: Problem): Pipeline {
  const { step, setting, range, suggestion } = problem;
  const key = setting.at(-1);
  if (suggestion === null || key === undefined) return pipeline;
  const value = readSetting(pipeline, step, setting);
  const parent = readSetting(pipeline, step, setting.slice(0, -1));
  if (problem.in_key && isObject(parent)) {
    if (parent.has(suggestion)) return withSetting(pipeline, step, setting, undefined);
    return withSetting(pipeline, step, setting.slice(0, -1), withKeyRenamed(parent, key, suggestion));
  }
  if (!range || typeof value !== "string") return withSetting(pipeline, step, setting, suggestion);
  const [from, to] = toUnits(value, range);
  return withSetting(pipeline, step, setting, value.slice(0, from) + suggestion + value.slice(to));
}
