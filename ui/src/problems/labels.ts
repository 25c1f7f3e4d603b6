import { catalogue, settingsOf } from "../catalogue/store";
import { findStep, typeOf } from "../document/pipeline";
import { useDocument } from "../document/store";
import type { Schema } from "../forms/schema";
import { titleOf } from "../forms/titles";

/** The engine's advice names a setting by its key, such as `pass_through`, where a form has a label. */
export function withLabels(advice: string, id: string | null): string {
  const step = findStep(useDocument.getState().pipeline, id ?? "");
  const settings = step ? { ...(catalogue().common as Schema).properties, ...settingsOf(typeOf(step)) } : {};
  // A key of one word reads well as it is, and could as well be the name of a field.
  return advice.replace(/`([a-z]+_\w+)`/g, (quoted, key: string) =>
    settings[key] ? `“${titleOf(key, settings[key])}”` : quoted,
  );
}
