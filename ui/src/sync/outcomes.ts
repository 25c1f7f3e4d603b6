/** What the outcomes of share mean, for the table of counts. */
export const SHARE_MEANINGS: Record<string, string> = {
  already_inserted: "An earlier run or record inserted these.",
  already_there: "The API already has the values that these were to write.",
  already_updated: "An unfinished run had updated these, so they were not written again.",
  api_error: "The API answered these with an error. They have an $error.",
  conflict: "These changed in the API since they were read, and were not written.",
  delete_held: "These are marked as deleted, and the step is not set to send deletes.",
  key_missing: "These lack a part of their key.",
  gone: "The lookup did not find these.",
};

export function toneOfOutcome(outcome: string): "error" | "warning" | undefined {
  if (outcome === "api_error" || outcome === "failed") return "error";
  const warnings = ["conflict", "already_updated", "delete_held", "key_missing", "in_doubt"];
  return warnings.includes(outcome) ? "warning" : undefined;
}
