import { CircleAlert, Hourglass, MousePointerClick } from "lucide-react";
import { memo, type ReactNode, useMemo } from "react";
import { openPort, usePanel } from "../app/panel";
import type { Overview, PortRef } from "../bridge/contract";
import { StepLink } from "../catalogue/StepLink";
import { isSource, isWriter, stepInfo } from "../catalogue/store";
import { asText } from "../document/json";
import { findStep, MAIN } from "../document/pipeline";
import { selectedStep, useDocument } from "../document/store";
import { usePorts } from "../preview/ports";
import { usePreview } from "../preview/store";
import { problemOf } from "../problems/problems";
import { PinButton, PinNotice } from "../recorded/Pins";
import { Hint, Notice, Prose } from "../widgets/surfaces";
import { Tabs } from "../widgets/Tabs";
import { capitalised, formatCount, sentence } from "../widgets/words";
import { DataTools } from "./DataTools";
import { useCellsAhead } from "./page";
import { Records } from "./Records";
import { StepNotes } from "./StepNotes";
import { useData } from "./store";
import { INPUT, viewsOf } from "./views";

function whyNoSample(preview: Overview | null, id: string, execution: string): string {
  if (execution === "disabled") return "This step is disabled.";
  if (execution === "execute_only") return "This step is skipped in previews.";
  const own = preview?.check.problems.find((problem) => problem.step === id && problem.severity === "error");
  return own
    ? `${capitalised(own.message)}.`
    : "It waits for an earlier step, or for a problem elsewhere in the pipeline to be fixed.";
}

const useSetting = (id: string, key: string): string =>
  useDocument(({ pipeline }) => asText(findStep(pipeline, id)?.get(key)));

/** How many records of the sample come into a step, if any step above it has a preview. */
function useInputCount(id: string): number | undefined {
  const ports = usePorts(id, "input");
  return usePreview(({ preview }) => {
    const totals = ports.flatMap(({ step, port }) => preview?.steps[step]?.ports[port]?.total ?? []);
    return totals.length > 0 ? totals.reduce((sum, total) => sum + total) : undefined;
  });
}

function PortRecords({ step, port }: PortRef): ReactNode {
  const ports = useMemo(() => [{ step, port }], [step, port]);
  return <Records ports={ports} into={null} />;
}

function Sample({ id }: { id: string }): ReactNode {
  const [type, execution] = [useSetting(id, "type"), useSetting(id, "execution")];
  const sample = usePreview(({ preview }) => preview?.steps[id]);
  const why = usePreview(({ preview }) => whyNoSample(preview, id, execution));
  const [inputs, inputCount] = [usePorts(id, "input"), useInputCount(id)];
  const wanted = usePanel(({ outlet }) => (outlet?.step === id ? outlet.port : MAIN));
  const beside = useData((state) => state.beside);

  const hasInput = inputCount !== undefined;
  const views = sample ? viewsOf(sample, isWriter(stepInfo(type)), wanted) : [];
  const isInputAlone = hasInput && wanted === INPUT && !beside;
  const view = isInputAlone ? undefined : (views.find(({ key }) => key === wanted) ?? views[0]);
  const showsInput = hasInput && (beside || !view);
  const port = view && "port" in view ? view.port : null;
  const tabs = [...(hasInput && !beside ? [{ key: INPUT, title: "Input", count: inputCount }] : []), ...views];
  const waiting = (
    <Hint icon={Hourglass} title="No records yet">
      <Prose text={why} />
    </Hint>
  );
  return (
    <>
      <div className="panel-bar">
        <StepLink id={id} />
        <Tabs
          label="Ports"
          className="chips"
          tabs={tabs.map(({ key, title, count }) => [
            key,
            <>
              {title} <span className="count">{formatCount(count)}</span>
            </>,
          ])}
          current={view?.key ?? INPUT}
          onChoose={(key) => openPort(id, key)}
        />
        <DataTools showsRecords={showsInput || port !== null} hasInput={hasInput} />
        {isSource(type) && sample && <PinButton step={id} />}
      </div>
      {isSource(type) && <PinNotice step={id} />}
      {sample?.failure && (
        <Notice tone="error">
          A run would stop here. <Prose text={sentence(problemOf(sample.failure).message)} />
        </Notice>
      )}
      {sample?.rests_on_sample && (
        <Notice tone="info">
          This rests on the sample. A run takes in every record, so its order, totals and matches can differ.
        </Notice>
      )}
      {!sample && hasInput && !beside && (
        <Notice tone="info">
          No output yet, so this is the input. <Prose text={why} />
        </Notice>
      )}
      <div className="panes">
        {showsInput && (
          <section className="pane" aria-label="Input">
            {beside && <h3>Input</h3>}
            <Records ports={inputs} into={id} />
          </section>
        )}
        {(view !== undefined || !showsInput || beside) && (
          <section className="pane" key={view?.key} aria-label={view?.title ?? "Output"}>
            {showsInput && <h3>{view?.title ?? "Output"}</h3>}
            {port !== null && <PortRecords step={id} port={port} />}
            {view && "notes" in view && (
              <StepNotes step={id} of={view.notes} count={sample?.note_counts[view.notes] ?? 0} />
            )}
            {!view && waiting}
          </section>
        )}
      </div>
    </>
  );
}

export const StepData = memo(function StepData(): ReactNode {
  const id = useDocument(selectedStep);
  const hasPreview = usePreview((state) => state.preview !== null);
  const error = usePreview((state) => state.error);
  useCellsAhead(id);
  if (error !== null) {
    return (
      <Hint icon={CircleAlert} title="The preview failed">
        {error}
      </Hint>
    );
  }
  if (id === undefined) {
    return (
      <Hint icon={MousePointerClick} title="Select a step to see its records">
        They refresh as you type. A preview only reads: it changes no file, API or database.
      </Hint>
    );
  }
  if (!hasPreview) {
    return (
      <Hint icon={Hourglass} title="Reading the sample">
        The first records will be here in a moment.
      </Hint>
    );
  }
  return <Sample key={id} id={id} />;
});
