import type { ReactNode } from "react";

const KEY_STEP = 24;
const KEY_DIRECTIONS: Record<string, number> = { ArrowLeft: 1, ArrowUp: 1, ArrowRight: -1, ArrowDown: -1 };

interface SplitterProps {
  label: string;
  /** The window edge that the panel being sized lies against. */
  edge: "right" | "bottom";
  size: number;
  onResize: (size: number) => void;
}

export function Splitter({ label, edge, size, onResize }: SplitterProps): ReactNode {
  const resize = (wanted: number): void => {
    const room = edge === "right" ? window.innerWidth - 520 : window.innerHeight - 200;
    onResize(Math.max(edge === "right" ? 300 : 120, Math.min(wanted, room)));
  };
  return (
    <div
      className="splitter"
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-orientation={edge === "right" ? "vertical" : "horizontal"}
      aria-valuenow={size}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={({ currentTarget, pointerId, clientX, clientY }) => {
        if (!currentTarget.hasPointerCapture(pointerId)) return;
        resize(edge === "right" ? window.innerWidth - clientX : window.innerHeight - clientY);
      }}
      onKeyDown={(event) => resize(size + KEY_STEP * (KEY_DIRECTIONS[event.key] ?? 0))}
    />
  );
}
