import { type KeyboardEvent, type ReactNode, useEffect, useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { create } from "zustand";
import { Input } from "./controls";
import "./picker.css";

const MOST_SHOWN = 100;
const SIZE = { width: 420, height: 330 };

export interface Choice<T> {
  value: T;
  label: string;
  icon?: ReactNode;
  /** Shown at the right, and searched too. */
  detail?: string;
  /** Only searched. */
  keywords?: string;
}

interface Question<T> {
  title: string;
  choices: Choice<T>[];
  /** What has been typed already. */
  query?: string;
  /** A point of the window. Without one, the list is at the top. */
  at?: { x: number; y: number };
  whenNone?: string;
}

type Asked = Question<unknown> & { answer: (value: unknown) => void };

const usePicker = create<{ asked: Asked | null }>(() => ({ asked: null }));

/** Lets the user find one of many by typing. Resolves with nothing if they back out. */
export function pick<T>(question: Question<T>): Promise<T | undefined> {
  usePicker.getState().asked?.answer(undefined);
  const opener = document.activeElement;
  return new Promise((resolve) => {
    const answer = (value: unknown): void => {
      flushSync(() => usePicker.setState({ asked: null }));
      if (opener instanceof HTMLElement) opener.focus();
      resolve(value as T | undefined);
    };
    // At once, or the next key of a fast typist would miss the box.
    flushSync(() => usePicker.setState({ asked: { ...question, answer } }));
  });
}

function matching<T>(choices: Choice<T>[], query: string): Choice<T>[] {
  const wanted = query.trim().toLowerCase();
  const hasAll = (text: string): boolean => wanted.split(/\s+/).every((word) => text.toLowerCase().includes(word));
  const rank = ({ label }: Choice<T>): number =>
    [label.toLowerCase() === wanted, label.toLowerCase().startsWith(wanted), hasAll(label), true].indexOf(true);
  return choices
    .filter(({ label, detail = "", keywords = "" }) => hasAll(`${label} ${detail} ${keywords}`))
    .toSorted((a, b) => rank(a) - rank(b))
    .slice(0, MOST_SHOWN);
}

function List({ asked: { title, choices, at, whenNone, answer, ...rest } }: { asked: Asked }): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const [query, setQuery] = useState(rest.query ?? "");
  const [active, setActive] = useState(0);
  const found = matching(choices, query);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    const box = dialog.current?.querySelector("input");
    box?.setSelectionRange(box.value.length, box.value.length);
  }, []);
  useEffect(() => document.getElementById(`choice-${active}`)?.scrollIntoView({ block: "nearest" }), [active]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move) setActive((active + move + found.length) % Math.max(1, found.length));
    else if (event.key === "Escape") answer(undefined);
    else if (event.key !== "Enter" || event.nativeEvent.isComposing) return;
    else if (found[active]) answer(found[active].value);
    event.preventDefault();
  };
  const place = at && {
    margin: 0,
    left: Math.max(8, Math.min(at.x, innerWidth - SIZE.width - 8)),
    top: Math.max(8, Math.min(at.y, innerHeight - SIZE.height - 8)),
  };
  return (
    <dialog
      ref={dialog}
      className="picker"
      aria-label={title}
      style={{ width: SIZE.width, maxHeight: SIZE.height, ...place }}
      onClose={() => answer(undefined)}
      onPointerDown={({ target }) => target === dialog.current && answer(undefined)}
    >
      <Input
        label={title}
        placeholder={title}
        role="combobox"
        aria-expanded
        aria-controls="choices"
        aria-activedescendant={found[active] && `choice-${active}`}
        value={query}
        onChange={(text) => {
          setQuery(text);
          setActive(0);
        }}
        onKeyDown={onKeyDown}
      />
      <div id="choices" role="listbox" aria-label={title}>
        {found.map(({ value, label, icon, detail }, index) => (
          <div
            key={index}
            id={`choice-${index}`}
            role="option"
            aria-selected={index === active}
            onClick={() => answer(value)}
          >
            {icon}
            <span className="clip">{label}</span>
            <span className="clip muted trailing">{detail}</span>
          </div>
        ))}
        {found.length === 0 && <p className="help">{(choices.length === 0 && whenNone) || "Nothing matches."}</p>}
      </div>
    </dialog>
  );
}

export function PickerHost(): ReactNode {
  const asked = usePicker((state) => state.asked);
  return asked && <List asked={asked} />;
}
