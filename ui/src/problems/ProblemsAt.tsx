import type { ReactNode } from "react";
import type { Problem } from "../bridge/contract";
import type { Path } from "../document/json";
import { edit } from "../document/store";
import { useStepId } from "../forms/scope";
import { usePreview } from "../preview/store";
import { Notice, Prose } from "../widgets/surfaces";
import { capitalised } from "../widgets/words";
import { withSuggestion } from "./fix";
import { withLabels } from "./labels";
import { problemsAt, useProblems } from "./problems";

export function ProblemNotice({ problem, children }: { problem: Problem; children?: ReactNode }): ReactNode {
  return (
    <Notice tone={problem.severity}>
      <Prose text={capitalised(problem.message)} />
      {problem.help && (
        <p className="muted">
          <Prose text={withLabels(problem.help, problem.step)} />
        </p>
      )}
      {children}
    </Notice>
  );
}

function Fix({ problem }: { problem: Problem }): ReactNode {
  // A range belongs to the text that was checked, so a fix waits for the check to catch up.
  const stale = usePreview((state) => state.refreshing);
  return (
    <button className="link" disabled={stale} onClick={() => edit((pipeline) => withSuggestion(pipeline, problem))}>
      Use <code>{problem.suggestion}</code>
    </button>
  );
}

/** The keys right below `path` that have a problem. */
export const useFaultyKeys = (path: Path): Set<string> =>
  new Set(problemsAt(useProblems(), useStepId(), path).flatMap(({ setting }) => setting[path.length] ?? []));

export function ProblemsAt({ path, except }: { path: Path; except?: Path }): ReactNode {
  return problemsAt(useProblems(), useStepId(), path, except).map((problem, index) => (
    <ProblemNotice key={index} problem={problem}>
      {problem.suggestion !== null && <Fix problem={problem} />}
    </ProblemNotice>
  ));
}
