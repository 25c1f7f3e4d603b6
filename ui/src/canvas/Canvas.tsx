import { Background, Panel, ReactFlow, useReactFlow, useViewportStore } from "@xyflow/react";
import { MousePointerClick } from "lucide-react";
import { memo, type MouseEvent, type ReactNode, useEffect, useLayoutEffect, useState } from "react";
import { keysOf } from "../document/layout";
import { stepsOf } from "../document/pipeline";
import { selectedStep, useDocument } from "../document/store";
import { Welcome } from "../files/Welcome";
import { FileDrop } from "../sources/FileDrop";
import { Remark } from "../widgets/Remark";
import { quickAdd } from "./adding";
import { onDrag, onDragStop } from "./dragging";
import { onKeyDown } from "./keyboard";
import { NoteNode } from "./NoteNode";
import { StepNode } from "./StepNode";
import { domIdOf, onEdgesChange, onNodesChange, useCanvas, useNodes } from "./store";
import { attachView, bringIntoView, FIT, notePointer, snapToPixels } from "./view";
import { ViewControls } from "./ViewControls";
import { WireLine } from "./WireLine";
import { isValidConnection, onConnect, onConnectEnd } from "./wires";

const NODE_TYPES = { step: StepNode, note: NoteNode };
const EDGE_TYPES = { wire: WireLine };
const GRID: [number, number] = [12, 12];
const FAR_ZOOM = 0.3;

const onMoveEnd = (_: unknown, viewport: Parameters<typeof snapToPixels>[0]): void => snapToPixels(viewport);

const useIsEmpty = (): boolean => useDocument(({ pipeline }) => keysOf(pipeline).length === 0);

const Furniture = memo(function Furniture(): ReactNode {
  const isEmpty = useIsEmpty();
  const isStarting = useDocument(({ pipeline }) => [1, 2].includes(stepsOf(pipeline).length));
  const hasWires = useCanvas(({ edges }) => edges.length > 0);
  return (
    <>
      {!isEmpty && <Background gap={24} size={1.5} />}
      {!isEmpty && <ViewControls />}
      {isStarting && !hasWires && (
        <Panel position="top-center" className="canvas-tip">
          <MousePointerClick /> Drag from a step’s dot to the next step, or to empty canvas to add one.
        </Panel>
      )}
    </>
  );
});

/** The only component that is drawn again at each move of a drag. */
function Graph(): ReactNode {
  const nodes = useNodes((state) => state.nodes);
  const edges = useCanvas((state) => state.edges);
  const isFar = useViewportStore(({ transform: [, , zoom] }) => zoom < FAR_ZOOM);
  // Fitting an empty canvas would wait for the first step, and pull it from under the pointer.
  const [openedWithSteps] = useState(nodes.length > 0);
  return (
    <ReactFlow
      data-far={isFar}
      data-dragging={nodes.some(({ dragging }) => dragging)}
      nodes={nodes}
      edges={edges}
      nodeTypes={NODE_TYPES}
      edgeTypes={EDGE_TYPES}
      onNodesChange={onNodesChange}
      onEdgesChange={onEdgesChange}
      onNodeDrag={onDrag}
      onNodeDragStop={onDragStop}
      onConnect={onConnect}
      onConnectEnd={onConnectEnd}
      isValidConnection={isValidConnection}
      onMoveEnd={onMoveEnd}
      deleteKeyCode={null}
      // The canvas is one stop for Tab, and the arrows move within it.
      disableKeyboardA11y
      nodesFocusable={false}
      edgesFocusable={false}
      zoomOnDoubleClick={false}
      connectOnClick={false}
      fitView={openedWithSteps}
      fitViewOptions={FIT}
      minZoom={0.1}
      maxZoom={1.6}
      snapToGrid
      snapGrid={GRID}
      autoPanOnConnect={false}
      attributionPosition="bottom-right"
    >
      <Furniture />
    </ReactFlow>
  );
}

const GRAPH = <Graph />;

const trackPointer = ({ clientX: x, clientY: y, target }: MouseEvent): void =>
  notePointer(target instanceof Element && target.closest(".react-flow__panel") ? undefined : { x, y });

function onDoubleClick(event: MouseEvent): void {
  if (event.target instanceof Element && event.target.matches(".react-flow__pane, .welcome")) void quickAdd();
}

export function Canvas(): ReactNode {
  const flow = useReactFlow();
  const isEmpty = useIsEmpty();
  const current = useDocument(selectedStep);
  useLayoutEffect(() => attachView(flow), [flow]);
  useEffect(
    () =>
      useDocument.subscribe((now, before) => {
        const wasChosen = now.selected !== before.selected && now.pipeline === before.pipeline;
        if (wasChosen) bringIntoView(selectedStep(now), { ifHidden: true });
      }),
    [],
  );
  return (
    <section
      className="canvas"
      role="application"
      aria-label="Canvas"
      aria-description="Arrows move between steps, Enter opens one, and typing a name adds one."
      aria-activedescendant={current && domIdOf(current)}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onPointerMove={trackPointer}
      onPointerLeave={() => notePointer(undefined)}
      onDoubleClick={onDoubleClick}
    >
      {GRAPH}
      {isEmpty && <Welcome />}
      <FileDrop />
      <Remark />
    </section>
  );
}
