import type { ReactNode } from "react";
import { FormulaResult } from "../code/LiveResult";
import { ConditionEditor } from "./conditions/ConditionEditor";
import { ResultFormula } from "./request/ResultFormula";
import { ExpressionEditor } from "./scalars";
import type { EditorProps } from "./scope";

/** The keys of formulas that ask a question of the record. */
const CONDITIONS = ["where", "when"];

export function FormulaEditor(props: EditorProps): ReactNode {
  const { path, label, required } = props;
  if (CONDITIONS.includes(String(path.at(-1))))
    return <ConditionEditor {...{ path, label, required }} hint="e.g. qty > 0" />;
  if (path[1] === "results") return <ResultFormula {...props} />;
  return (
    <div>
      <ExpressionEditor {...props} />
      <FormulaResult path={path} />
    </div>
  );
}
