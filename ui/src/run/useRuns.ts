import { bridge } from "../bridge/bridge";
import type { RunSummary } from "../bridge/contract";
import { type Answered, useAnswer } from "../bridge/useAnswer";
import { currentDraft, stateKey, useDocument } from "../document/store";
import { isActive, useRun } from "./store";

/** The runs of this file in this environment, the latest first. */
export function useRuns(): Answered<RunSummary[]> {
  const whose = useDocument(stateKey);
  const moment = useRun((state) => (isActive(state) ? "running" : state.report?.run_id));
  return useAnswer(`${whose} ${moment}`, () => bridge.runs(currentDraft()));
}
