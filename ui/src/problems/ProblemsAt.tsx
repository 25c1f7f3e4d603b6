import type { ReactNode } from "react";
import type { Problem } from "../bridge/contract";
import { settingsOf } from "../catalogue/store";
import type { Path } from "../document/json";
import { findStep, typeOf } from "../document/pipeline";
import { edit, useDocument } from "../document/store";
import { useStepId } from "../forms/scope";
import { titleOf } from "../forms/titles";
import { usePreview } from "../preview/store";
import { Notice, Prose } from "../widgets/surfaces";
import { capitalised } from "../widgets/words";
import { withSuggestion } from "./fix";
import { problemsAt, useProblems } from "./problems";

/** The engine names a setting by its key, such as `pass_through`, and a form by its label. */
function withLabels(text: string, step: string | null): string {
  const found = findStep(useDocument.getState().pipeline, step ?? "");
  const settings = found ? settingsOf(typeOf(found)) : {};
  return text.replace(/`([a-z]+_\w+)`/g, (quoted, key: string) =>
    settings[key] ? `“${titleOf(key, settings[key])}”` : quoted,
  );
}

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

export function ProblemsAt({ path, except }: { path: Path; except?: Path }): ReactNode {
  return problemsAt(useProblems(), useStepId(), path, except).map((problem, index) => (
    <ProblemNotice key={index} problem={problem}>
      {problem.suggestion !== null && <Fix problem={problem} />}
    </ProblemNotice>
  ));
}
