import { type KeyboardEvent, type ReactNode, useLayoutEffect, useRef } from "react";
import type { Point } from "../document/layout";
import { focusNeighbour } from "../widgets/focus";

const MARGIN = 8;

interface PopoverProps {
  label: string;
  at: Point;
  onClose: () => void;
  children: ReactNode;
}

const moveFocus = (event: KeyboardEvent<HTMLDialogElement>): void =>
  focusNeighbour(event, "down", event.currentTarget.querySelectorAll<HTMLElement>("button:enabled, input"));

/** A dialog beside a point, kept inside the window as it grows. Escape or a click outside closes it. */
export function Popover({ label, at: { x, y }, onClose, children }: PopoverProps): ReactNode {
  const host = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = host.current;
    if (!dialog) return;
    const fit = (wanted: number, room: number): string => `${Math.max(MARGIN, Math.min(wanted, room - MARGIN))}px`;
    const place = (): void => {
      dialog.style.left = fit(x, window.innerWidth - dialog.offsetWidth);
      dialog.style.top = fit(y, window.innerHeight - dialog.offsetHeight);
    };
    if (!dialog.open) dialog.showModal();
    place();
    const observer = new ResizeObserver(place);
    observer.observe(dialog);
    return () => observer.disconnect();
  }, [x, y]);
  return (
    <dialog
      ref={host}
      className="popover"
      aria-label={label}
      onClose={onClose}
      onKeyDown={moveFocus}
      onPointerDown={({ target, currentTarget }) => target === currentTarget && currentTarget.close()}
      onClick={({ target, currentTarget }) => (target as Element).closest("[data-closes]") && currentTarget.close()}
    >
      {children}
    </dialog>
  );
}
