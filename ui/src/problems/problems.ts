import type { Failure, Overview, Problem } from "../bridge/contract";
import type { Path } from "../document/json";
import { usePreview } from "../preview/store";
import { keepUnchanged } from "../preview/unchanged";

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

let known: { of: Overview | null; problems: Problem[] } = { of: null, problems: [] };

/** The same list for as long as it says the same, because every form listens to it. */
function problemsIn({ preview }: { preview: Overview | null }): Problem[] {
  if (known.of !== preview) {
    const stops = Object.values(preview?.steps ?? {}).flatMap((step) => (step?.failure ? problemOf(step.failure) : []));
    known = { of: preview, problems: keepUnchanged(known.problems, [...(preview?.check.problems ?? []), ...stops]) };
  }
  return known.problems;
}

/** What the check found, and the places where the sample shows that a run would stop. */
export const useProblems = (): Problem[] => usePreview(problemsIn);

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
