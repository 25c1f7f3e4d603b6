import { type ReactNode, useEffect } from "react";
import { create } from "zustand";
import { bridge } from "../../bridge/bridge";
import { stepInfo } from "../../catalogue/store";
import { asObject, asText, getIn, type JsonObject, parse, withEntry } from "../../document/json";
import { findStep, idOf, type Pipeline, stepsOf, typeOf } from "../../document/pipeline";
import { useDocument } from "../../document/store";
import { useKnownFields } from "../../preview/fields";
import { usePreview } from "../../preview/store";
import { isActive, useRun } from "../../run/store";
import { withSetting } from "../scope";
import { sendable, sendsWholeRecord, withBodyForBatch, WRITER } from "./bodies";

/**
 * The writers that were added in this window, and whose body has been neither edited nor run. Steps above are often set
 * up after the writer is added, so until then its body names whichever fields reach it.
 */
export const useNewWriters = create<{ ids: readonly string[] }>(() => ({ ids: [] }));

const requestOf = (pipeline: Pipeline, id: string): JsonObject => asObject(findStep(pipeline, id)?.get("upsert"));

let isListing = false;

async function listFields(id: string, fields: string[], signal: AbortSignal): Promise<void> {
  // Names that no template can hold leave the body as it is, and its form says what that sends.
  const generated = await bridge.generateBody({ kind: "json", is_batch: false }, fields).catch(() => undefined);
  const { pipeline } = useDocument.getState();
  const request = requestOf(pipeline, id);
  if (!generated || signal.aborted || !useNewWriters.getState().ids.includes(id)) return;
  if (request.size === 0 || !sendsWholeRecord(withEntry(request, "body", undefined))) return;
  const listed = withBodyForBatch(withEntry(request, "body", generated.body));
  if (listed.get("body") === request.get("body")) return;
  // It completes the edit that changed the fields, so it is no undo step of its own.
  isListing = true;
  useDocument.setState({ pipeline: withSetting(pipeline, id, ["upsert"], listed) });
  isListing = false;
}

/** A body also changes with its batch size, and with a rename or an undo in another step. */
function isBodyEdited(id: string, now: Pipeline, before: Pipeline): boolean {
  const [request, old] = [requestOf(now, id), requestOf(before, id)];
  const rebatched = withBodyForBatch(withEntry(old, "max_batch", request.get("max_batch")));
  const isAlone = stepsOf(now).every((step, place) => idOf(step) === id || step === stepsOf(before)[place]);
  return isAlone && ![old.get("body"), rebatched.get("body")].includes(request.get("body"));
}

export function watchForNewWriters(): void {
  useDocument.subscribe(({ pipeline, opened, future }, before) => {
    if (opened !== before.opened) return useNewWriters.setState({ ids: [] });
    if (pipeline === before.pipeline || isListing) return;
    const { ids } = useNewWriters.getState();
    const kept = ids.filter((id) => findStep(pipeline, id) && !isBodyEdited(id, pipeline, before.pipeline));
    const hasGrown = future.length === 0 && stepsOf(pipeline).length > stepsOf(before.pipeline).length;
    const starter = asText(getIn(parse(stepInfo(WRITER)?.starter ?? "{}"), ["upsert"]));
    const added = (hasGrown ? stepsOf(pipeline) : [])
      .filter((step) => typeOf(step) === WRITER && asText(step.get("upsert")) === starter)
      .map(idOf)
      .filter((id) => !findStep(before.pipeline, id));
    if (kept.length < ids.length || added.length > 0) useNewWriters.setState({ ids: [...kept, ...added] });
  });
  useRun.subscribe((now, before) => {
    if (isActive(now) && !isActive(before)) useNewWriters.setState({ ids: [] });
  });
}

function Lister({ id }: { id: string }): ReactNode {
  const fields = JSON.stringify(sendable(useKnownFields(id, "input")));
  const isStale = usePreview((state) => state.refreshing);
  useEffect(() => {
    const latest = new AbortController();
    if (!isStale && fields !== "[]") void listFields(id, JSON.parse(fields) as string[], latest.signal);
    return () => latest.abort();
  }, [id, fields, isStale]);
  return null;
}

/** Shows nothing. It keeps each new writer's body naming its fields, so that a later column is not sent unseen. */
export function NewWriters(): ReactNode {
  return useNewWriters((state) => state.ids).map((id) => <Lister key={id} id={id} />);
}
