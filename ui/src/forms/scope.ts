import { createContext, type ReactNode, useContext } from "react";
import { asObject, asText, getIn, type Json, type Path, setIn } from "../document/json";
import { indexOfStep, type Pipeline } from "../document/pipeline";
import { edit, useDocument } from "../document/store";
import type { Schema } from "./schema";

/** The step whose settings a form edits, or null for the top of the file. Paths start there. */
export const StepScope = createContext<string | null>(null);

/** What to show right below a setting, by its path with `/` between the keys. */
export const BelowSettings = createContext<Record<string, ReactNode>>({});

export const useStepId = (): string | null => useContext(StepScope);

export interface EditorProps {
  path: Path;
  schema: Schema;
  label: string;
  /** An emptied setting is removed from the file, unless it is required. */
  required: boolean;
}

const fromTop = (pipeline: Pipeline, step: string | null, path: Path): Path =>
  step === null ? path : ["steps", indexOfStep(pipeline, step), ...path];

export const readSetting = (pipeline: Pipeline, step: string | null, path: Path): Json | undefined =>
  getIn(pipeline, fromTop(pipeline, step, path));

export const withSetting = (pipeline: Pipeline, step: string | null, path: Path, value: Json | undefined): Pipeline =>
  step !== null && indexOfStep(pipeline, step) < 0
    ? pipeline
    : asObject(setIn(pipeline, fromTop(pipeline, step, path), value));

export interface Setting {
  value: Json | undefined;
  /** Sets the value as an undo step of its own. */
  set: (value: Json | undefined) => void;
  /** Sets the value as part of a burst of typing. */
  type: (value: Json | undefined) => void;
}

export function useSetting(path: Path): Setting {
  const step = useStepId();
  const value = useDocument((state) => readSetting(state.pipeline, step, path));
  const write = (next: Json | undefined, typing?: string): void =>
    edit((pipeline) => withSetting(pipeline, step, path, next), { typing });
  return { value, set: (next) => write(next), type: (next) => write(next, JSON.stringify([step, ...path])) };
}

/** Changes with whatever outside a step's own settings can change what the step does. */
export const useSurroundings = (): string =>
  useDocument(({ pipeline, environment, folder }) =>
    [environment, folder, ...["params", "connections", "environments"].map((key) => asText(pipeline.get(key)))].join(),
  );

/** In an environment's own version of a connection, the usual value of a setting. It applies where this one has none. */
export function useInherited(path: Path): Json | undefined {
  const isOfEnvironment = useStepId() === null && path.length === 5 && path[0] === "environments";
  return useDocument(({ pipeline }) => {
    if (!isOfEnvironment) return undefined;
    const [own, usual] = [getIn(pipeline, path.slice(0, 4)), getIn(pipeline, path.slice(2, 4))];
    const type = getIn(own, ["type"]);
    return type === undefined || type === getIn(usual, ["type"]) ? getIn(usual, path.slice(4)) : undefined;
  });
}
