import type { Edge, EdgeChangeset, Node, NodeChangeset } from "@xyflow/react";
import { create } from "zustand";
import { stepInfo } from "../catalogue/store";
import { graph } from "../document/actions";
import { keysOf, placeOf } from "../document/layout";
import { noteAt } from "../document/notes";
import { findStep, type Pipeline, typeOf } from "../document/pipeline";
import { select, useDocument } from "../document/store";
import { referenceTo, type Wire, wireId } from "../document/wiring";

export type WireEdge = Edge<{ wire: Wire }>;

/** The id of the dot at which a step's own records come in. */
export const INPUT = "$input";

/** The steps and notes as they are drawn. A drag changes only this, and only the canvas itself listens to it. */
export const useNodes = create<{ nodes: Node[] }>(() => ({ nodes: [] }));

interface CanvasState {
  edges: WireEdge[];
  /** The wire that the step being dragged would be spliced into if it were dropped now. */
  dropWire: string | null;
  /** The key of the note that is being written. */
  writing: string | null;
}

export const useCanvas = create<CanvasState>(() => ({ edges: [], dropWire: null, writing: null }));

export const domIdOf = (key: string): string => `node-${encodeURIComponent(key)}`;

/** With a size to start from, a new note shows at once, and so can take the focus. */
const NOTE = { type: "note", zIndex: -1, initialWidth: 204, initialHeight: 54 };

function drawn(pipeline: Pipeline, id: string, old: Node | undefined, selectedSteps: Set<string>): Node {
  const step = findStep(pipeline, id);
  const position = old?.dragging ? old.position : placeOf(pipeline, id);
  const selected = step ? selectedSteps.has(id) : (old?.selected ?? false);
  if (old?.selected === selected && old.position.x === position.x && old.position.y === position.y) return old;
  const data = { family: step && stepInfo(typeOf(step))?.family };
  return { data, ...old, id, ...(step ? { type: "step" } : NOTE), position, selected };
}

/** Unchanged nodes and edges keep their identity, so that typing in one step repaints no other. */
function drawNodes(): void {
  const { pipeline, selected } = useDocument.getState();
  const before = useNodes.getState().nodes;
  const [old, selectedSteps] = [new Map(before.map((node) => [node.id, node])), new Set(selected)];
  const nodes = keysOf(pipeline).map((id) => drawn(pipeline, id, old.get(id), selectedSteps));
  if (!isSameList(nodes, before)) useNodes.setState({ nodes });
}

function drawEdges(): void {
  const { pipeline } = useDocument.getState();
  const before = useCanvas.getState().edges;
  const old = new Map(before.map((edge) => [edge.id, edge]));
  const byId = new Map<string, WireEdge>();
  for (const wire of graph.wires(pipeline).filter(({ step }) => findStep(pipeline, step))) {
    const id = wireId(wire);
    const ends = { source: wire.step, sourceHandle: wire.port, target: wire.to, targetHandle: wire.side ?? INPUT };
    const ariaLabel = `Wire from ${referenceTo(wire)} to ${wire.to}`;
    byId.set(id, old.get(id) ?? { id, type: "wire", ...ends, ariaLabel, data: { wire } });
  }
  const edges = [...byId.values()];
  if (!isSameList(edges, before)) useCanvas.setState({ edges });
}

const isSameList = <T>(a: T[], b: T[]): boolean => a.length === b.length && a.every((item, at) => item === b[at]);

export function keepCanvasDrawn(): void {
  useDocument.subscribe((now, before) => {
    if (now.opened !== before.opened) {
      useNodes.setState({ nodes: [] });
      useCanvas.setState(useCanvas.getInitialState());
    }
    if (now.pipeline !== before.pipeline || now.selected !== before.selected) drawNodes();
    if (now.pipeline.get("steps") !== before.pipeline.get("steps")) drawEdges();
  });
}

/** The keys of the selected steps and notes. */
export const selectedKeys = (): string[] => useNodes.getState().nodes.flatMap((node) => (node.selected ? node.id : []));

export const selectedWires = (): WireEdge[] => useCanvas.getState().edges.filter((edge) => edge.selected);

export function selectKeys(keys: readonly string[]): void {
  const chosen = new Set(keys);
  const marked = <T extends Node | Edge>(item: T): T =>
    Boolean(item.selected) === chosen.has(item.id) ? item : { ...item, selected: chosen.has(item.id) };
  useNodes.setState(({ nodes }) => ({ nodes: nodes.map(marked) }));
  if (selectedWires().length > 0) useCanvas.setState(({ edges }) => ({ edges: edges.map(marked) }));
  select(keys.filter((key) => noteAt(key) === undefined));
}

export function onNodesChange(changes: NodeChangeset): void {
  useNodes.setState(({ nodes }) => ({ nodes: changes.applyTo(nodes) }));
  if (changes.getByType("select").length > 0) select(selectedKeys().filter((key) => noteAt(key) === undefined));
}

export function onEdgesChange(changes: EdgeChangeset<WireEdge>): void {
  useCanvas.setState(({ edges }) => ({ edges: changes.applyTo(edges) }));
}

export function markDropWire(dropWire: string | null): void {
  if (useCanvas.getState().dropWire !== dropWire) useCanvas.setState({ dropWire });
}
