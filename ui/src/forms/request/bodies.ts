import { asText, type JsonObject, withEntry } from "../../document/json";
import { holdersOf, type KnownField, leavesOf } from "../../preview/fields";

export const WRITER = "write_http";

export const isBatched = (request: JsonObject): boolean => !["", "1"].includes(asText(request.get("max_batch")));

/** The fields that a body can list. A deletion's mark chooses the request, and is not sent. */
export function sendable(known: KnownField[]): string[] {
  // After a script the check still knows the fields from before it, and only the sample shows which are left.
  const seen = known.filter(({ sample }) => sample !== undefined);
  return leavesOf(seen.length > 0 ? seen : known).flatMap(({ path }) => (path === "_deleted" ? [] : path));
}

export const sendsWholeRecord = (request: JsonObject): boolean =>
  !request.has("body") && !request.has("content_type") && !["GET", "DELETE"].includes(asText(request.get("method")));

/** A JSON document becomes a list when a request may hold several records, and one document again when not. */
export function withBodyForBatch(request: JsonObject): JsonObject {
  const body = asText(request.get("body"));
  if (request.has("content_type") || request.has("sql_dialect")) return request;
  if (!isBatched(request)) {
    const one = /^\[\n {2}@concatjson\((\{.*\})\)\n\]$/s.exec(body)?.[1];
    return one === undefined ? request : withEntry(request, "body", one.replaceAll("\n  ", "\n"));
  }
  if (!/^\{.*\}$/s.test(body.trim()) || /@(concat|sql_)/.test(body)) return request;
  return withEntry(request, "body", `[\n  @concatjson(${body.trim().replaceAll("\n", "\n  ")})\n]`);
}

/** The fields that a template names neither themselves nor by a record that they are in. */
export function notNamedIn(template: string, fields: string[]): string[] {
  const named = new Set([...template.matchAll(/\{\{\s*([^{}|]+?)\s*(?:\||\}\})/g)].map(([, name]) => name));
  return fields.filter((field) => ![field, ...holdersOf(field)].some((path) => named.has(path)));
}
