import { showTab } from "../app/panel";
import type { Count } from "../bridge/contract";
import { graph } from "../document/actions";
import { ERRORS } from "../document/pipeline";
import { select, useDocument } from "../document/store";
import { DELIVERED } from "./counts";
import { countsOnCanvas, isActive, useRun } from "./store";

const OUTCOME_AT_PORT: Record<string, string> = {
  [ERRORS]: "failed",
  rejected: "rejected",
  dropped: "filtered",
  otherwise: "filtered",
  duplicates: "duplicate",
};

/**
 * Shows the records that the last run kept for a count on the canvas. Without a port, that is what a writer delivered.
 * False if the run is not what the canvas shows, or has no list of just these records.
 */
export function openRunCount(step: string, port: string | null): boolean {
  const run = useRun.getState();
  const counts = countsOnCanvas(run, step);
  if (!counts || isActive(run)) return false;
  const onward = graph.wires(useDocument.getState().pipeline).filter((it) => it.step === step && it.port === port);
  const outcomes = port === null ? DELIVERED : (OUTCOME_AT_PORT[port] ?? []);
  const candidates: Count[] = [
    ...[outcomes].flat().map((outcome) => ({ step, outcome })),
    ...onward.flatMap(({ to, side }) => (side ? [] : { step: to, outcome: null })),
  ];
  const sizeOf = ({ step: id, outcome }: Count): number | undefined =>
    outcome === null ? countsOnCanvas(run, id)?.input : counts.outcomes[outcome];
  const count = candidates.find((it) => sizeOf(it) && (port === null || sizeOf(it) === counts.outputs[port]));
  if (!count) return false;
  useRun.setState({ opened: { count, total: sizeOf(count) ?? 0 } });
  select([step]);
  showTab("run");
  return true;
}
