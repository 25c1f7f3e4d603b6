import { Handle, type NodeProps, Position, useUpdateNodeInternals } from "@xyflow/react";
import { CircleAlert, CircleCheck, CircleDashed, CirclePlay, type LucideIcon, TriangleAlert } from "lucide-react";
import { memo, type ReactNode, useEffect, useRef } from "react";
import { useShallow } from "zustand/react/shallow";
import { showRecordsAt } from "../app/panel";
import { StepIcon } from "../catalogue/StepIcon";
import { isWriter, labelOf, sideOf, stepInfo } from "../catalogue/store";
import { asText } from "../document/json";
import { ERRORS, findStep, MAIN, type Step, typeOf } from "../document/pipeline";
import { useDocument } from "../document/store";
import { usePreview } from "../preview/store";
import { deliveredBy } from "../run/counts";
import { countsOnCanvas, runStatus, useRun } from "../run/store";
import { useStepper } from "../stepper/store";
import { counted, shortCount } from "../widgets/words";
import { draftStatus, type Tone } from "./status";
import { INPUT, useCanvas } from "./store";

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

/** The records at a port or, without one, those that a writer delivered. */
function Count({ id, port }: { id: string; port: string | null }): ReactNode {
  const sampled = usePreview((state) => state.preview?.steps[id]);
  const run = useRun((state) => countsOnCanvas(state, id));
  const ofSample = port === null ? sampled && deliveredBy(sampled.counts) : sampled?.ports[port]?.total;
  const ofRun = port === null ? run && deliveredBy(run) : run?.outputs[port];
  if (!run && !sampled) return null;
  const count = (run ? ofRun : ofSample) ?? 0;
  return (
    <button
      className="port-count nodrag"
      data-from={run ? "run" : "sample"}
      title={`${counted(count, "record")} in the ${run ? "run" : "sample"}`}
      onClick={() => showRecordsAt({ step: id, port: port ?? MAIN })}
    >
      {shortCount(count)}
    </button>
  );
}

function Card({ id, step }: { id: string; step: Step }): ReactNode {
  const info = stepInfo(typeOf(step));
  const ports = usePorts(id, step);
  const side = sideOf(typeOf(step));
  const ofDraft = usePreview(useShallow(({ preview }) => draftStatus(id, asText(step.get("execution")), preview)));
  const { tone, words } = useRun(useShallow((state) => runStatus(state, id))) ?? ofDraft;
  const offPath = useStepper(({ journey }) => journey !== null && !journey.some((visit) => visit.step === id));
  const ToneIcon = TONE_ICONS[tone];

  const measureAgain = useUpdateNodeInternals();
  const portKey = ports.join("\n");
  const measuredFor = useRef(portKey);
  useEffect(() => {
    // Not on mount: a view that is waiting to be fitted would be fitted to this node alone.
    if (measuredFor.current !== portKey) measureAgain(id);
    measuredFor.current = portKey;
  }, [id, portKey, measureAgain]);

  return (
    <div className="step-node" data-tone={tone} data-faded={offPath || step.get("execution") === "disabled"}>
      <header>
        <StepIcon info={info} />
        <span className="clip muted">{step.has("name") ? (info?.title ?? typeOf(step)) : id}</span>
      </header>
      <strong className="clip" title={labelOf(step)}>
        {labelOf(step)}
      </strong>
      <div className="port-row">
        {info?.family !== "source" && <Handle type="target" id={INPUT} position={Position.Left} />}
        <span className="step-status" title={words}>
          <ToneIcon />
          <span className="clip">{words}</span>
        </span>
        <Count id={id} port={isWriter(info) ? null : MAIN} />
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
            <Count id={id} port={port} />
            <Handle type="source" id={port} position={Position.Right} />
          </div>
        ))}
    </div>
  );
}

export const StepNode = memo(function StepNode({ id }: NodeProps): ReactNode {
  const step = useDocument((state) => findStep(state.pipeline, id));
  return step ? <Card id={id} step={step} /> : null;
});
