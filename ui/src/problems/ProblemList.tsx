import { CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import type { Problem } from "../bridge/contract";
import { StepLink } from "../catalogue/StepLink";
import { select } from "../document/store";
import { Hint } from "../widgets/surfaces";
import { useProblems } from "./problems";
import { ProblemNotice } from "./ProblemsAt";

/** Selects the problem's step and puts the cursor in the nearest control to its setting. */
export function reveal({ step, setting }: Pick<Problem, "step" | "setting">): void {
  select(step === null ? [] : [step]);
  requestAnimationFrame(() => {
    const field = setting
      .map((_, depth) => setting.slice(0, depth + 1).join("/"))
      .map((path) => document.querySelector(`.inspector [data-setting="${CSS.escape(path)}"]`))
      .findLast((element) => element !== null);
    field?.scrollIntoView({ block: field.clientHeight > 300 ? "start" : "center" });
    field?.querySelector<HTMLElement>("input, select, .cm-content")?.focus();
  });
}

export function ProblemRows({ problems }: { problems: Problem[] }): ReactNode {
  return problems.map((problem, index) => (
    <div className="problem-row" key={index}>
      {problem.step === null ? <span className="step-link">Pipeline</span> : <StepLink id={problem.step} />}
      <ProblemNotice problem={problem} />
      <button className="button" onClick={() => reveal(problem)}>
        Show
      </button>
    </div>
  ));
}

export function ProblemList(): ReactNode {
  const problems = useProblems();
  if (problems.length === 0) {
    return (
      <Hint icon={CircleCheck} title="No problems">
        Every setting is checked as you type. What needs fixing is listed here.
      </Hint>
    );
  }
  return (
    <div className="scroll padded stack">
      <ProblemRows problems={problems} />
    </div>
  );
}
