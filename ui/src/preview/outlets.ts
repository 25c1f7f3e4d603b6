import { graph } from "../document/actions";
import { ERRORS, idOf, MAIN, stepsOf } from "../document/pipeline";
import { useDocument } from "../document/store";
import { downstreamOf, type Wire } from "../document/wiring";
import { usePreview } from "./store";

/** A wire into a step from each port that would not make a loop. */
export function usePossibleInputs(to: string): Wire[] {
  const pipeline = useDocument((state) => state.pipeline);
  const checked = usePreview((state) => state.preview?.check.steps);
  const below = downstreamOf(to, graph.wires(pipeline));
  return stepsOf(pipeline)
    .map(idOf)
    .filter((step) => !below.has(step))
    .flatMap((step) => (checked?.[step]?.ports ?? [MAIN, ERRORS]).map((port) => ({ step, port, to })));
}
