import { type PointerEvent as ReactPointerEvent, type RefObject, useEffect, useEffectEvent } from "react";

const FIELD_DROP = "application/x-pipewright-field";
const DRAG_THRESHOLD = 5;

export interface DroppedField {
  path: string;
  x: number;
  y: number;
}

const targetUnder = ({ clientX, clientY }: PointerEvent): HTMLElement | undefined =>
  document.elementFromPoint(clientX, clientY)?.closest<HTMLElement>("[data-takes-field]") ?? undefined;

/**
 * Lets a press become the drag of a field. It is built on pointer events, because a webview that takes dropped files has
 * no HTML drag and drop on Windows.
 */
export function startFieldDrag(press: ReactPointerEvent, path: string): void {
  if (press.button !== 0) return;
  const { clientX: startX, clientY: startY } = press;
  const ghost = Object.assign(document.createElement("div"), { className: "field-ghost clip", textContent: path });
  const listening = new AbortController();
  let over: HTMLElement | undefined;

  const move = (event: PointerEvent): void => {
    if (!ghost.isConnected && Math.hypot(event.clientX - startX, event.clientY - startY) < DRAG_THRESHOLD) return;
    document.body.append(ghost);
    ghost.style.translate = `${event.clientX}px ${event.clientY}px`;
    over?.removeAttribute("data-field-over");
    over = targetUnder(event);
    over?.setAttribute("data-field-over", "");
  };
  const end = (): void => {
    listening.abort();
    ghost.remove();
    over?.removeAttribute("data-field-over");
  };
  const drop = (event: PointerEvent): void => {
    move(event);
    end();
    const detail: DroppedField = { path, x: event.clientX, y: event.clientY };
    over?.dispatchEvent(new CustomEvent(FIELD_DROP, { detail }));
  };
  const options = { signal: listening.signal, capture: true };
  window.addEventListener("pointermove", move, options);
  window.addEventListener("pointerup", drop, options);
  window.addEventListener("selectstart", (event) => event.preventDefault(), options);
  window.addEventListener("pointercancel", end, options);
  window.addEventListener("keydown", ({ key }) => key === "Escape" && end(), options);
}

/** Makes an element take the fields that are dropped on it, unless `onDrop` is null. */
export function useFieldDrop(
  host: RefObject<HTMLElement | null>,
  onDrop: ((field: DroppedField) => void) | null,
): void {
  const take = useEffectEvent((field: DroppedField) => onDrop?.(field));
  const isTaking = onDrop !== null;
  useEffect(() => {
    const element = host.current;
    if (!element || !isTaking) return;
    const listener = (event: Event): void => take((event as CustomEvent<DroppedField>).detail);
    element.setAttribute("data-takes-field", "");
    element.addEventListener(FIELD_DROP, listener);
    return () => {
      element.removeAttribute("data-takes-field");
      element.removeEventListener(FIELD_DROP, listener);
    };
  }, [host, isTaking]);
}
