import { bridge } from "../bridge/bridge";
import type { Catalogue, StepInfo } from "../bridge/contract";
import { asText } from "../document/json";
import { type Step, typeOf } from "../document/pipeline";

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
export const isSource = (type: string): boolean => stepInfo(type)?.family === "source";
export const hasOutput = (info: StepInfo | undefined): boolean => info?.family !== "writer";

/** What a step is called on screen: its name, or else the title of its type. */
export const labelOf = (step: Step): string =>
  asText(step.get("name")) || (stepInfo(typeOf(step))?.title ?? typeOf(step));
