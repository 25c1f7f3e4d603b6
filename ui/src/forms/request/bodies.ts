import { bridge } from "../../bridge/bridge";
import { stepInfo } from "../../catalogue/store";
import { asObject, asText, getIn, type JsonObject, parse, withEntry } from "../../document/json";
import { findStep, idOf, stepsOf, typeOf } from "../../document/pipeline";
import { useDocument } from "../../document/store";
import { type KnownField, knownFields, leavesOf } from "../../preview/fields";
import { usePreview } from "../../preview/store";
import { withSetting } from "../scope";

export const WRITER = "write_http";

export const isBatched = (request: JsonObject): boolean => !["", "1"].includes(asText(request.get("max_batch")));

/** The fields that a body can list. A deletion's mark chooses the request, and is not sent. */
export const sendable = (known: KnownField[]): string[] =>
  leavesOf(known).flatMap(({ path }) => (path === "_deleted" ? [] : path));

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

/** The writers that were added here, and have yet to meet a record. */
const unlisted = new Set<string>();

async function listFields(id: string, fields: string[]): Promise<void> {
  // Names that no template can hold leave the body unset, which its form says.
  const generated = await bridge.generateBody({ kind: "json", is_batch: false }, fields).catch(() => undefined);
  const { pipeline } = useDocument.getState();
  const request = asObject(findStep(pipeline, id)?.get("upsert"));
  if (!generated || !unlisted.delete(id) || request.size === 0 || !sendsWholeRecord(request)) return;
  // It completes the adding of the step, so it is no undo step of its own.
  const listed = withBodyForBatch(withEntry(request, "body", generated.body));
  useDocument.setState({ pipeline: withSetting(pipeline, id, ["upsert"], listed) });
}

/** Gives each new writer a body that names its fields, so that a column which the input gains is not sent unseen. */
export function keepNewWritersListed(): void {
  useDocument.subscribe((now, before) => {
    if (now.opened !== before.opened) return unlisted.clear();
    if (now.future.length > 0 || stepsOf(now.pipeline).length <= stepsOf(before.pipeline).length) return;
    const starter = asText(getIn(parse(stepInfo(WRITER)?.starter ?? "{}"), ["upsert"]));
    for (const step of stepsOf(now.pipeline)) {
      const isUntouched = typeOf(step) === WRITER && asText(step.get("upsert")) === starter;
      if (isUntouched && !findStep(before.pipeline, idOf(step))) unlisted.add(idOf(step));
    }
  });
  usePreview.subscribe(({ preview, refreshing }) => {
    for (const id of refreshing ? [] : unlisted) {
      const fields = sendable(knownFields(preview, id, "input"));
      if (fields.length > 0) void listFields(id, fields);
    }
  });
}
