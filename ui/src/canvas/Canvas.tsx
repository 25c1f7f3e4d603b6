import {
  Background,
  type Connection,
  type Edge,
  type OnConnectEnd,
  Panel,
  ReactFlow,
  useReactFlow,
} from "@xyflow/react";
import { Maximize, MousePointerClick, Network, ZoomIn, ZoomOut } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { isSource } from "../catalogue/store";
import { arrange, connect, graph } from "../document/actions";
import { findStep, MAIN, typeOf } from "../document/pipeline";
import { useDocument } from "../document/store";
import { canConnect, type Wire } from "../document/wiring";
import { Welcome } from "../files/Welcome";
import { FileDrop } from "../sources/FileDrop";
import { IconButton } from "../widgets/controls";
import { StepNode } from "./StepNode";
import { INPUT, onEdgesChange, onNodesChange, removeSelection, useCanvas } from "./store";
import { FIT, revealSelected, snapToPixels } from "./view";
import { WireLine } from "./WireLine";

const NODE_TYPES = { step: StepNode };
const EDGE_TYPES = { wire: WireLine };
const GRID: [number, number] = [12, 12];

const wireOf = ({ source, sourceHandle, target, targetHandle }: Connection | Edge): Wire => ({
  step: source,
  port: sourceHandle ?? MAIN,
  to: target,
  side: targetHandle && targetHandle !== INPUT ? targetHandle : undefined,
});

function isAllowed(wire: Wire): boolean {
  const { pipeline } = useDocument.getState();
  const target = findStep(pipeline, wire.to);
  return target !== undefined && !isSource(typeOf(target)) && canConnect(wire, graph.wires(pipeline));
}

const isValidConnection = (connection: Connection | Edge): boolean => isAllowed(wireOf(connection));
const onConnect = (connection: Connection): void => connect(wireOf(connection));

/** A wire may be let go anywhere on a step, not only on its small input dot. */
const onConnectEnd: OnConnectEnd = (event, { isValid, fromHandle }) => {
  if (isValid || fromHandle?.type !== "source" || !("clientX" in event)) return;
  const under = document.elementFromPoint(event.clientX, event.clientY);
  const to = under?.closest<HTMLElement>(".react-flow__node")?.dataset.id ?? "";
  const side = under?.closest<HTMLElement>("[data-side]")?.dataset.side;
  const wire = { step: fromHandle.nodeId, port: fromHandle.id ?? MAIN, to, side };
  if (isAllowed(wire)) connect(wire);
};

function ViewControls(): ReactNode {
  const flow = useReactFlow();
  const tidy = (): void => {
    arrange();
    void flow.fitView(FIT);
  };
  return (
    <Panel position="bottom-left" className="view-controls">
      <IconButton icon={ZoomOut} label="Zoom out" onClick={() => void flow.zoomOut()} />
      <IconButton icon={ZoomIn} label="Zoom in" onClick={() => void flow.zoomIn()} />
      <IconButton icon={Maximize} label="Show every step" onClick={() => void flow.fitView(FIT)} />
      <IconButton icon={Network} label="Arrange the steps" onClick={tidy} />
    </Panel>
  );
}

export function Canvas(): ReactNode {
  const flow = useReactFlow();
  const nodes = useCanvas((state) => state.nodes);
  const edges = useCanvas((state) => state.edges);
  // Fitting an empty canvas would wait for the first step, and pull it from under the pointer.
  const [openedWithSteps] = useState(nodes.length > 0);
  useEffect(
    () =>
      useDocument.subscribe((now, before) => {
        if (now.selected !== before.selected && now.pipeline === before.pipeline) revealSelected(flow);
      }),
    [flow],
  );
  return (
    <section
      className="canvas"
      aria-label="Canvas"
      tabIndex={-1}
      onKeyDown={({ key }) => (key === "Delete" || key === "Backspace") && removeSelection()}
    >
      <ReactFlow
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        onNodesChange={onNodesChange}
        onEdgesChange={onEdgesChange}
        onConnect={onConnect}
        onConnectEnd={onConnectEnd}
        isValidConnection={isValidConnection}
        onMoveEnd={(_, viewport) => snapToPixels(flow, viewport)}
        deleteKeyCode={null}
        fitView={openedWithSteps}
        fitViewOptions={FIT}
        minZoom={0.2}
        maxZoom={1.6}
        snapToGrid
        snapGrid={GRID}
        autoPanOnConnect={false}
        attributionPosition="bottom-right"
      >
        <Background gap={24} size={1.5} />
        {nodes.length > 0 && <ViewControls />}
        {nodes.length > 0 && nodes.length < 3 && edges.length === 0 && (
          <Panel position="top-center" className="canvas-tip">
            <MousePointerClick /> Add the next step, then drag from a step’s dot to wire them.
          </Panel>
        )}
      </ReactFlow>
      {nodes.length === 0 && <Welcome />}
      <FileDrop />
    </section>
  );
}
