import { asText, getIn, isList } from "../document/json";
import { findStep, type Step, typeOf } from "../document/pipeline";
import { selectedStep, useDocument } from "../document/store";
import { formulaSpellings, memberSpelling } from "./spelling";

/** An operation belongs to a connection, so its fields are those of the sync step in whose form it stands, if any. */
export function jinjaStep(state: ReturnType<typeof useDocument.getState>): string | null {
  const id = selectedStep(state);
  const step = id === undefined ? undefined : findStep(state.pipeline, id);
  return id !== undefined && step && typeOf(step) === "template" ? id : null;
}

const stepInUse = (): Step | undefined =>
  findStep(useDocument.getState().pipeline, jinjaStep(useDocument.getState()) ?? "");

/** The fields of that step's key. */
export function keyFields(): string[] {
  const key = getIn(stepInUse(), ["properties", "primary_key"]);
  return (isList(key) ? key : [key]).map(asText).filter((field) => field !== "");
}

/** How an operation names each field. Share keeps all but the key under `$source`. */
export async function jinjaSpellings(paths: string[]): Promise<ReadonlyMap<string, string>> {
  const [keys, isShare] = [keyFields(), stepInUse()?.get("template") === "transform-share-rest"];
  const inFormula = await formulaSpellings(paths);
  const spelt = (path: string): string =>
    (isShare && !keys.includes(path) ? 'entity["$source"]' : "entity") +
    // Jinja takes no `$` in a bare name.
    memberSpelling(inFormula.get(path) ?? path).replace(/"(?:\\.|[^"\\])*"|\.(\w*\$[\w$]*)/g, (whole, name?: string) =>
      name ? `["${name}"]` : whole,
    );
  return new Map(paths.map((path) => [path, spelt(path)]));
}
