import type { Edge, EdgeChangeset, Node, NodeChangeset } from "@xyflow/react";
import { create } from "zustand";
import { graph, moveSteps, remove } from "../document/actions";
import { type Point, positionOf } from "../document/layout";
import { idOf, stepsOf } from "../document/pipeline";
import { select, useDocument } from "../document/store";
import { type Wire, wireId } from "../document/wiring";

export type WireEdge = Edge<{ wire: Wire }>;

/** The id of the dot at which a step's own records come in. */
export const INPUT = "$input";

interface CanvasState {
  nodes: Node[];
  edges: WireEdge[];
  /** The wire that a step from the palette would be spliced into if it were dropped now. */
  dropWire: string | null;
}

/** The document as the canvas draws it, with what only the canvas knows: sizes, drags and selected wires. */
export const useCanvas = create<CanvasState>(() => ({ nodes: [], edges: [], dropWire: null }));

/** Unchanged nodes and edges keep their identity, so that typing in one step repaints no other. */
function redraw(): void {
  const { pipeline, selected } = useDocument.getState();
  const old = useCanvas.getState();
  const oldNodes = new Map(old.nodes.map((node) => [node.id, node]));
  const oldEdges = new Map(old.edges.map((edge) => [edge.id, edge]));

  const nodes = stepsOf(pipeline).map((step): Node => {
    const id = idOf(step);
    const node = oldNodes.get(id);
    const position = (node?.dragging ? node.position : positionOf(pipeline, id)) ?? { x: 0, y: 0 };
    const isSelected = selected.includes(id);
    if (node?.selected === isSelected && node.position.x === position.x && node.position.y === position.y) return node;
    return { data: {}, ...node, id, type: "step", ariaLabel: `Step ${id}`, position, selected: isSelected };
  });

  const ids = new Set(nodes.map((node) => node.id));
  const edges = new Map<string, WireEdge>();
  for (const wire of graph.wires(pipeline).filter(({ step }) => ids.has(step))) {
    const id = wireId(wire);
    const drawn = { id, type: "wire", source: wire.step, sourceHandle: wire.port, target: wire.to, data: { wire } };
    edges.set(id, oldEdges.get(id) ?? { ...drawn, targetHandle: wire.side ?? INPUT });
  }
  useCanvas.setState({ nodes, edges: [...edges.values()] });
}

export function keepCanvasDrawn(): void {
  useDocument.subscribe((now, before) => {
    if (now.opened !== before.opened) useCanvas.setState({ nodes: [], edges: [] });
    if (now.pipeline !== before.pipeline || now.selected !== before.selected) redraw();
  });
}

export function onNodesChange(changes: NodeChangeset): void {
  const nodes = changes.applyTo(useCanvas.getState().nodes);
  useCanvas.setState({ nodes });
  const dropped = changes
    .getByType("position")
    .flatMap(({ id, position, dragging }): [string, Point][] => (position && !dragging ? [[id, position]] : []));
  if (dropped.length > 0) moveSteps(dropped);
  if (changes.getByType("select").length > 0) select(nodes.filter((node) => node.selected).map((node) => node.id));
}

export function onEdgesChange(changes: EdgeChangeset<WireEdge>): void {
  useCanvas.setState(({ edges }) => ({ edges: changes.applyTo(edges) }));
}

export function removeSelection(): void {
  const steps = useDocument.getState().selected;
  // Selecting steps with a box selects their wires too, and those are needed to close the gap.
  const wires = steps.length > 0 ? [] : useCanvas.getState().edges.filter((edge) => edge.selected);
  if (steps.length + wires.length === 0) return;
  remove(
    steps,
    wires.map((edge) => edge.id),
  );
}
