import { Search } from "lucide-react";
import { type PointerEvent, type ReactNode, useRef, useState } from "react";
import { createPortal } from "react-dom";
import type { StepInfo } from "../bridge/contract";
import { appendInView, dropStep, spliceTargetAt } from "../canvas/adding";
import { markDropWire, useNodes } from "../canvas/store";
import { StepIcon } from "../catalogue/StepIcon";
import { offeredSteps } from "../catalogue/store";
import type { Point } from "../document/layout";
import { Input } from "../widgets/controls";
import { Tabs } from "../widgets/Tabs";

const DRAG_THRESHOLD = 5;

const FAMILY_TITLES: Record<StepInfo["family"], string> = {
  source: "Read",
  transform: "Shape",
  logic: "Decide",
  writer: "Write",
};

const pointOf = (event: PointerEvent): Point => ({ x: event.clientX, y: event.clientY });

/** Dragging is built on pointer events, because webviews differ in their support for HTML drag and drop. */
function PaletteItem({ info }: { info: StepInfo }): ReactNode {
  // Not state: a quick release can come before the render that follows a move.
  const press = useRef<{ at: Point; dragged: boolean } | null>(null);
  const [ghost, setGhost] = useState<Point | null>(null);

  const letGo = (): void => {
    press.current = null;
    setGhost(null);
    markDropWire(null);
  };
  const onPointerDown = (event: PointerEvent): void => {
    if (event.button !== 0) return;
    press.current = { at: pointOf(event), dragged: false };
    event.currentTarget.setPointerCapture(event.pointerId);
  };
  const onPointerMove = (event: PointerEvent): void => {
    const [held, now] = [press.current, pointOf(event)];
    if (!held) return;
    held.dragged ||= Math.hypot(now.x - held.at.x, now.y - held.at.y) >= DRAG_THRESHOLD;
    if (!held.dragged) return;
    setGhost(now);
    markDropWire(spliceTargetAt(info, now)?.id ?? null);
  };
  const onPointerUp = (event: PointerEvent): void => {
    onPointerMove(event);
    if (press.current?.dragged) dropStep(info, pointOf(event));
    else if (press.current) appendInView(info);
    letGo();
  };

  const face = (
    <>
      <StepIcon info={info} />
      <span className="clip">{info.title}</span>
    </>
  );
  return (
    <>
      <button
        className="palette-item"
        data-type={info.type}
        title={info.summary}
        onPointerDown={onPointerDown}
        onPointerMove={onPointerMove}
        onPointerUp={onPointerUp}
        onPointerCancel={letGo}
        // A click without a count came from the keyboard; the pointer's own is handled above.
        onClick={(event) => event.detail === 0 && appendInView(info)}
      >
        {face}
      </button>
      {ghost &&
        createPortal(
          <div className="palette-item ghost" style={{ left: ghost.x, top: ghost.y }}>
            {face}
          </div>,
          document.body,
        )}
    </>
  );
}

export function Palette(): ReactNode {
  const [query, setQuery] = useState("");
  const [family, setFamily] = useState(() => (useNodes.getState().nodes.length === 0 ? "source" : "transform"));
  const words = query.toLowerCase().split(/\s+/);
  const matches = (text: string): boolean => words.every((word) => text.toLowerCase().includes(word));
  const found = offeredSteps().filter(({ title, type, summary }) => matches(`${title} ${type} ${summary}`));

  const addBestMatch = (): void => {
    const best = found.find(({ title }) => matches(title)) ?? found[0];
    if (query === "" || !best) return;
    appendInView(best);
    setQuery("");
  };

  return (
    <nav className="palette" aria-label="Steps">
      <label className="search">
        <Search />
        <Input
          label="Find a step"
          placeholder="Find a step"
          value={query}
          onChange={setQuery}
          onKeyDown={({ key }) => key === "Enter" && addBestMatch()}
        />
      </label>
      <Tabs
        label="Families of steps"
        className="families"
        tabs={Object.entries(FAMILY_TITLES).map(([name, title]) => [
          name,
          <span key={name} data-family={name}>
            {title}
          </span>,
        ])}
        current={query === "" ? family : undefined}
        onChoose={(name) => {
          setFamily(name);
          setQuery("");
        }}
      />
      <div className="palette-list">
        {found
          .filter((info) => query !== "" || info.family === family)
          .map((info) => (
            <PaletteItem key={info.title} info={info} />
          ))}
        {found.length === 0 && <p className="help">No step matches. Try a word such as “file” or “formula”.</p>}
      </div>
    </nav>
  );
}
