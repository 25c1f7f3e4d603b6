import type { ReactNode } from "react";

const KEY_STEP = 24;
const KEY_DIRECTIONS: Record<string, number> = { ArrowLeft: 1, ArrowUp: 1, ArrowRight: -1, ArrowDown: -1 };

/** In pixels: the least that the panel may have, and the least that it must leave. */
const LIMITS = { right: { least: 300, leaves: 520 }, bottom: { least: 120, leaves: 200 } };

interface SplitterProps {
  label: string;
  /** The window edge that the panel being sized lies against. */
  edge: "right" | "bottom";
  size: number;
  onResize: (size: number) => void;
}

export function Splitter({ label, edge, size, onResize }: SplitterProps): ReactNode {
  const { least, leaves } = LIMITS[edge];
  const room = (): number => (edge === "right" ? window.innerWidth : window.innerHeight);
  const resize = (wanted: number): void => onResize(Math.max(least, Math.min(wanted, room() - leaves)));
  return (
    <div
      className="splitter"
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-orientation={edge === "right" ? "vertical" : "horizontal"}
      aria-valuenow={size}
      aria-valuemin={least}
      aria-valuemax={room() - leaves}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={({ currentTarget, pointerId, clientX, clientY }) => {
        if (!currentTarget.hasPointerCapture(pointerId)) return;
        resize(room() - (edge === "right" ? clientX : clientY));
      }}
      onKeyDown={({ key }) => KEY_DIRECTIONS[key] && resize(size + KEY_STEP * KEY_DIRECTIONS[key])}
    />
  );
}
