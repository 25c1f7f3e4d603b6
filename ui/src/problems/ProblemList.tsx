import { CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import type { Problem } from "../bridge/contract";
import { StepLink } from "../catalogue/StepLink";
import { Hint } from "../widgets/surfaces";
import { useProblems } from "./problems";
import { ProblemNotice } from "./ProblemsAt";
import { reveal } from "./reveal";

export function ProblemRows({ problems }: { problems: Problem[] }): ReactNode {
  return problems.map((problem, index) => (
    <div className="problem-row" key={index}>
      {problem.step === null ? <span className="step-link">Pipeline</span> : <StepLink id={problem.step} />}
      <div
        className="grow problem-text"
        role="presentation"
        onClick={() => getSelection()?.isCollapsed && reveal(problem)}
      >
        <ProblemNotice problem={problem} />
      </div>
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
