import { Workflow } from "lucide-react";
import type { ComponentType, ReactNode } from "react";
import { ConnectionsPanel } from "../connections/ConnectionsPanel";
import { EnvironmentsPanel } from "../connections/EnvironmentsPanel";
import { ParamsPanel } from "../connections/ParamsPanel";
import { SecretsPanel } from "../connections/SecretsPanel";
import { fileNameOf, useDocument } from "../document/store";
import { TextEditor } from "../forms/scalars";
import { SchemaForm } from "../forms/SchemaForm";
import { problemsAt, useProblems } from "../problems/problems";
import { ProblemsAt } from "../problems/ProblemsAt";
import { Tabs } from "../widgets/Tabs";
import { PIPELINE_TABS, type PipelineTab, showSettingsFor, usePipelineTab } from "./pipelineTab";

const SECTIONS = ["params", "connections", "environments"];
const OTHER_KEYS = ["$schema", "version", "name", "steps", "notes", "layout"];
const DESCRIPTION = { properties: { description: { type: "string", examples: ["what it moves, and for whom"] } } };

const PANELS: Record<PipelineTab, ComponentType> = {
  params: ParamsPanel,
  connections: ConnectionsPanel,
  environments: EnvironmentsPanel,
  secrets: SecretsPanel,
};

export function PipelineSettings(): ReactNode {
  const pipeline = useDocument((state) => state.pipeline);
  const path = useDocument((state) => state.path);
  const current = usePipelineTab();
  const problems = useProblems();
  const withControls = [...SECTIONS, ...pipeline.keys()].filter((key) => !OTHER_KEYS.includes(key));
  const Panel = PANELS[current];
  return (
    <>
      <header className="inspector-head">
        <span className="step-icon">
          <Workflow />
        </span>
        <TextEditor
          path={["name"]}
          schema={{ default: path === null ? "Untitled pipeline" : fileNameOf(path) }}
          label="Name of pipeline"
          required={false}
        />
      </header>
      <div className="scroll padded stack">
        <p className="muted">Select a step to edit it. These settings apply to all.</p>
        <ProblemsAt path={[]} except={withControls} />
        <SchemaForm path={[]} schema={DESCRIPTION} handledElsewhere={[...SECTIONS, ...OTHER_KEYS]} />
        <Tabs
          label="Settings of the pipeline"
          className="tabs pipeline-tabs"
          tabs={Object.entries(PIPELINE_TABS).map(([tab, title]) => [
            tab,
            <>
              {title}
              {problemsAt(problems, null, [tab]).length > 0 && <span role="img" aria-label="has a problem" />}
            </>,
          ])}
          current={current}
          onChoose={(tab) => showSettingsFor([tab])}
        />
        <div className="stack" role="tabpanel" aria-label={PIPELINE_TABS[current]} data-setting={current}>
          <Panel />
        </div>
      </div>
    </>
  );
}
