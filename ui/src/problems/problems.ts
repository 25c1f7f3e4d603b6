import { useMemo } from "react";
import type { Failure, Problem } from "../bridge/contract";
import type { Path } from "../document/json";
import { allProblems, usePreview } from "../preview/store";

/** A failure in the sample, in the form that settings and lists show. */
export function problemOf(failure: Failure): Problem {
  return {
    severity: "error",
    code: failure.error,
    step: failure.step,
    setting: failure.setting,
    in_key: false,
    range: failure.range,
    message: failure.record_id === null ? failure.reason : `Record ${failure.record_id}: ${failure.reason}`,
    help: failure.resolution,
    suggestion: null,
  };
}

/** What the check found, and the places where the sample shows that a run would stop. */
export function useProblems(): Problem[] {
  const checked = usePreview(allProblems);
  const steps = usePreview((state) => state.preview?.steps);
  return useMemo(
    () => [...checked, ...Object.values(steps ?? {}).flatMap((step) => (step?.failure ? problemOf(step.failure) : []))],
    [checked, steps],
  );
}

/** The problems at or below `path`, but for those below the keys in `except`, which show their own. */
export function problemsAt(all: Problem[], step: string | null, path: Path, except: Path = []): Problem[] {
  return all.filter(
    ({ step: where, setting }) =>
      where === step &&
      path.every((key, depth) => setting[depth] === String(key)) &&
      !except.some((key) => setting[path.length] === String(key)),
  );
}

/** The engine counts code points, and JavaScript strings count UTF-16 units. */
export function toUnits(text: string, [from, to]: [number, number]): [number, number] {
  const points = Array.from(text);
  return [points.slice(0, from).join("").length, points.slice(0, to).join("").length];
}
