import { Handle, type NodeProps, Position, useUpdateNodeInternals } from "@xyflow/react";
import { CircleAlert, CircleCheck, CircleDashed, CirclePlay, type LucideIcon, TriangleAlert } from "lucide-react";
import { memo, type ReactNode, useEffect, useRef } from "react";
import { useShallow } from "zustand/react/shallow";
import { StepIcon } from "../catalogue/StepIcon";
import { hasStockId, infoOf, isWriter, kindOfStep, labelOf, sideOf, stepInfo } from "../catalogue/store";
import { asText } from "../document/json";
import { ERRORS, findStep, MAIN, type Step, typeOf } from "../document/pipeline";
import { useDocument } from "../document/store";
import { usePreview } from "../preview/store";
import { PinMark } from "../recorded/Pins";
import { runStatus, useRun } from "../run/store";
import { useStepper } from "../stepper/store";
import { Count } from "./Count";
import { explainState } from "./faults";
import { gistOf } from "./gist";
import { draftStatus, type Status, type Tone } from "./status";
import { domIdOf, INPUT, useCanvas } from "./store";

const TONE_ICONS: Record<Tone, LucideIcon> = {
  ready: CircleCheck,
  running: CirclePlay,
  warning: TriangleAlert,
  error: CircleAlert,
  idle: CircleDashed,
};

/** The ports to draw: the step's own, any that has a wire, and `errors` once failures are routed there. */
function usePorts(id: string, step: Step): string[] {
  const info = stepInfo(typeOf(step));
  const checked = usePreview(useShallow((state) => state.preview?.check.steps[id]?.ports ?? []));
  const wired = useCanvas(
    useShallow(({ edges }) => edges.flatMap((edge) => (edge.source === id && edge.sourceHandle) || [])),
  );
  const own = info?.ports ?? [];
  const named = [...checked.filter((port) => !own.includes(port)), ...own].filter(
    (port) => port !== MAIN && port !== ERRORS,
  );
  const routed = step.get("on_error") === "route" ? [ERRORS] : [];
  return [...new Set([MAIN, ...named, ...routed, ...wired])];
}

function State({ id, tone, words, isTabStop }: Status & { id: string; isTabStop: boolean }): ReactNode {
  const Icon = TONE_ICONS[tone];
  const face = (
    <>
      <Icon />
      <span className="clip">{words}</span>
    </>
  );
  if (tone !== "error" && tone !== "warning") return <span className="step-status">{face}</span>;
  return (
    <button
      className="step-status nodrag"
      title={`${words}. Show the cause`}
      tabIndex={isTabStop ? 0 : -1}
      onClick={() => explainState(id)}
    >
      {face}
    </button>
  );
}

const Card = memo(function Card({ id, step, selected }: { id: string; step: Step; selected: boolean }): ReactNode {
  const info = infoOf(step);
  const ports = usePorts(id, step);
  const side = sideOf(typeOf(step));
  const ofDraft = usePreview(useShallow(({ preview }) => draftStatus(id, asText(step.get("execution")), preview)));
  const { tone, words } = useRun(useShallow((state) => runStatus(state, id))) ?? ofDraft;
  const offPath = useStepper(({ journey }) => journey !== null && !journey.some((visit) => visit.step === id));

  const kind = kindOfStep(step);
  const title = asText(step.get("name")) || (hasStockId(step) ? gistOf(step) : id);

  const measureAgain = useUpdateNodeInternals();
  const portKey = ports.join("\n");
  const measuredFor = useRef(portKey);
  useEffect(() => {
    // Not on mount: a view that is waiting to be fitted would be fitted to this node alone.
    if (measuredFor.current !== portKey) measureAgain(id);
    measuredFor.current = portKey;
  }, [id, portKey, measureAgain]);

  return (
    <div
      id={domIdOf(id)}
      role="group"
      aria-label={`${labelOf(step)}, ${id}: ${words}`}
      className="step-node"
      data-tone={tone}
      data-faded={offPath || step.get("execution") === "disabled"}
    >
      <header>
        <StepIcon info={info} />
        <span className="step-kind muted">{kind}</span>
        <PinMark step={id} />
      </header>
      <strong className={title ? "clip" : "clip faint"} title={title && title !== id ? `${title} (${id})` : id}>
        {title || (tone === "error" ? "Not set up yet" : id)}
      </strong>
      <div className="port-row">
        {info?.family !== "source" && <Handle type="target" id={INPUT} position={Position.Left} />}
        <State id={id} tone={tone} words={words} isTabStop={selected} />
        <Count id={id} port={isWriter(info) ? null : MAIN} className="port-count" isTabStop={selected} />
        <Handle type="source" id={MAIN} position={Position.Right} />
      </div>
      {side && (
        <div className="port-row" data-side={side} title="The records that are looked up">
          <Handle type="target" id={side} position={Position.Left} />
          <span className="clip muted">{side}</span>
        </div>
      )}
      {ports
        .filter((port) => port !== MAIN)
        .map((port) => (
          <div className="port-row" key={port} data-port={port}>
            <span className="clip muted">{port}</span>
            <Count id={id} port={port} className="port-count" isTabStop={selected} />
            <Handle type="source" id={port} position={Position.Right} />
          </div>
        ))}
    </div>
  );
});

export const StepNode = memo(function StepNode({ id, selected }: NodeProps): ReactNode {
  const step = useDocument((state) => findStep(state.pipeline, id));
  return step ? <Card id={id} step={step} selected={selected} /> : null;
});
