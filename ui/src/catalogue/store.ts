import { bridge } from "../bridge/bridge";
import type { Catalogue, StepInfo } from "../bridge/contract";
import { asText } from "../document/json";
import { idOf, type Pipeline, type Step, stepsOf, typeOf } from "../document/pipeline";
import type { Schema } from "../forms/schema";
import { presetsOf } from "./presets";

let loaded: Catalogue | undefined;

/** The catalogue never changes, so it is fetched once, before the first render. */
export async function loadCatalogue(): Promise<void> {
  loaded = await bridge.catalogue();
}

export function catalogue(): Catalogue {
  if (!loaded) throw new Error("The catalogue of steps is not loaded yet.");
  return loaded;
}

export const stepInfo = (type: string): StepInfo | undefined => catalogue().steps.find((info) => info.type === type);

/** The steps as they are offered to add. */
export const offeredSteps = (): StepInfo[] =>
  catalogue().steps.flatMap((info) => (presetsOf(info).length > 0 ? presetsOf(info) : info));

/** As `stepInfo`, with the title and icon of the step's preset if it has one. */
export function infoOf(step: Step): StepInfo | undefined {
  const info = stepInfo(typeOf(step));
  return (info && presetsOf(info).find(({ template }) => template === step.get("template"))) ?? info;
}

export const isSource = (type: string): boolean => stepInfo(type)?.family === "source";

export const sourcesOf = (pipeline: Pipeline): string[] =>
  stepsOf(pipeline)
    .filter((step) => isSource(typeOf(step)))
    .map(idOf);

/** The settings of a type of step, by key. */
export const settingsOf = (type: string): Record<string, Schema> =>
  (stepInfo(type)?.schema as Schema | undefined)?.properties ?? {};

export const sideOf = (type: string): string | undefined =>
  Object.entries(settingsOf(type)).find(([, setting]) => setting["x-editor"] === "step")?.[0];

/** A writer passes its records on too, but steps are added after one only when the user says so. */
export const isWriter = (info: StepInfo | undefined): boolean => info?.family === "writer";

/** Whether the id is one that the designer made up from the type, and so tells a reader nothing. */
export const hasStockId = (step: Step): boolean => idOf(step).replace(/_\d+$/, "") === typeOf(step);

/** The title of a step's type, which for `compute_2` is "Compute 2". */
export function kindOfStep(step: Step): string {
  const number = hasStockId(step) ? idOf(step).slice(typeOf(step).length).replace("_", " ") : "";
  return (infoOf(step)?.title ?? typeOf(step)) + number;
}

/** What a step is called in lists. */
export const labelOf = (step: Step): string => asText(step.get("name")) || kindOfStep(step);
