import { Layers } from "lucide-react";
import type { ReactNode } from "react";
import { findStep, idOf } from "../document/pipeline";
import { selectedStep, useDocument } from "../document/store";
import { NewWriters } from "../forms/request/newWriters";
import { StepScope } from "../forms/scope";
import { Hint } from "../widgets/surfaces";
import { PipelineSettings } from "./PipelineSettings";
import { StepSettings } from "./StepSettings";

export function Inspector(): ReactNode {
  const step = useDocument((state) => findStep(state.pipeline, selectedStep(state) ?? ""));
  const selectedCount = useDocument((state) => state.selected.length);
  return (
    <aside className="inspector" aria-label="Settings">
      {step ? (
        <StepScope key={idOf(step)} value={idOf(step)}>
          <StepSettings id={idOf(step)} step={step} />
        </StepScope>
      ) : selectedCount > 1 ? (
        <Hint icon={Layers} title={`${selectedCount} steps selected`}>
          Drag to move them together. The Edit menu copies, duplicates and deletes them.
        </Hint>
      ) : (
        <PipelineSettings />
      )}
      <NewWriters />
    </aside>
  );
}
