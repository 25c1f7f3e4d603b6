import { openPort, showTab } from "../app/panel";
import { ERRORS } from "../document/pipeline";
import { select } from "../document/store";
import { NOT_ALLOWED, reviewHosts } from "../files/trust";
import { allProblems, usePreview } from "../preview/store";
import { reveal } from "../problems/reveal";
import { problemOf } from "../problems/problems";
import { countsOnCanvas, useRun } from "../run/store";

/** Goes to the setting behind what is wrong with a step, the gravest first. False if nothing is. */
export function showFault(id: string): boolean {
  const [preview, run] = [usePreview.getState(), useRun.getState()];
  const own = allProblems(preview).filter(({ step }) => step === id);
  const ofRun = countsOnCanvas(run, id) && run.report?.failure?.step === id ? run.report.failure : undefined;
  const failure = ofRun ?? preview.preview?.steps[id]?.failure;
  const fault = own.find(({ severity }) => severity === "error") ?? (failure ? problemOf(failure) : own[0]);
  if (fault?.code === NOT_ALLOWED) void reviewHosts();
  else if (fault) reveal(fault);
  return fault !== undefined;
}

/** Goes to what a step's state speaks of: a faulty setting, or else the records that failed. */
export function explainState(id: string): void {
  const failedInRun = countsOnCanvas(useRun.getState(), id)?.outcomes.failed ?? 0;
  if (failedInRun > 0 && useRun.getState().report?.failure?.step !== id) {
    select([id]);
    showTab("run");
  } else if (!showFault(id)) openPort(id, ERRORS);
}
