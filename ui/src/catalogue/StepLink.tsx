import type { ReactNode } from "react";
import { findStep } from "../document/pipeline";
import { select, useDocument } from "../document/store";
import { StepIcon } from "./StepIcon";
import { infoOf, labelOf } from "./store";

/** A step's icon and name; a click selects it. */
export function StepLink({ id }: { id: string }): ReactNode {
  const step = useDocument((state) => findStep(state.pipeline, id));
  if (!step) return <span className="step-link">{id}</span>;
  return (
    <button className="step-link" title={id} onClick={() => select([id])}>
      <StepIcon info={infoOf(step)} />
      <span className="clip">{labelOf(step)}</span>
    </button>
  );
}
