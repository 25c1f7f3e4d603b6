import { GripVertical } from "lucide-react";
import { type KeyboardEvent, type PointerEvent, type ReactNode, useRef } from "react";
import type { Path } from "../document/json";

interface GripProps {
  list: Path;
  name: string;
  index: number;
  count: number;
  onMove: (place: number) => void;
}

const gripsBeside = (grip: Element): HTMLElement[] => [
  ...document.querySelectorAll<HTMLElement>(`.grip[data-list="${CSS.escape(grip.getAttribute("data-list") ?? "")}"]`),
];

/** The rows of the list that a grip is in: around each grip, the most that holds no other. */
function rowsAround(grip: Element): Element[] {
  const grips = gripsBeside(grip);
  return grips.map((own) => {
    const other = grips.find((it) => it !== own);
    let row: Element = own;
    while (other && row.parentElement && !row.parentElement.contains(other)) row = row.parentElement;
    return row;
  });
}

export const moved = <T,>(items: readonly T[], from: number, to: number): T[] =>
  items.toSpliced(from, 1).toSpliced(to, 0, ...items.slice(from, from + 1));

/** Moves its row when it is dragged, or with the arrow keys. */
export function Grip({ list, name, index, count, onMove }: GripProps): ReactNode {
  const target = useRef<number | null>(null);
  const aim = (grip: Element, place: number | null): void => {
    target.current = place;
    rowsAround(grip).forEach((row, at) => {
      if (at === place && place !== index) row.setAttribute("data-landing", place < index ? "above" : "below");
      else row.removeAttribute("data-landing");
    });
  };
  const moveTo = (grip: Element, place: number): void => {
    if (place === index || place < 0 || place >= count) return;
    // Rows keep their elements and swap their content, so the focus goes to the grip at the new place.
    gripsBeside(grip)[place]?.focus();
    onMove(place);
  };
  const onPointerMove = ({ currentTarget, clientY }: PointerEvent): void => {
    if (target.current === null) return;
    const rows = rowsAround(currentTarget);
    const place = Math.max(
      0,
      rows.findLastIndex((row) => row.getBoundingClientRect().top <= clientY),
    );
    aim(currentTarget, place);
    const pane = currentTarget.closest(".scroll");
    const { top = 0, bottom = 0 } = pane?.getBoundingClientRect() ?? {};
    pane?.scrollBy(0, Math.min(0, clientY - top) + Math.max(0, clientY - bottom));
  };
  const onPointerUp = (event: PointerEvent): void => {
    onPointerMove(event);
    const place = target.current;
    aim(event.currentTarget, null);
    if (place !== null) moveTo(event.currentTarget, place);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
    event.preventDefault();
    event.stopPropagation();
    moveTo(event.currentTarget, index + (event.key === "ArrowUp" ? -1 : 1));
  };
  return (
    <button
      className="icon-button grip"
      data-list={list.join("/")}
      aria-label={`Move ${name}`}
      title="Drag to reorder, or press ↑ and ↓"
      disabled={count < 2}
      onPointerDown={(event) => {
        if (event.button !== 0) return;
        event.currentTarget.setPointerCapture(event.pointerId);
        target.current = index;
      }}
      onPointerCancel={(event) => aim(event.currentTarget, null)}
      {...{ onPointerMove, onPointerUp, onKeyDown }}
    >
      <GripVertical />
    </button>
  );
}
