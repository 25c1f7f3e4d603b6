import { type KeyboardEvent, type ReactNode, useId, useState } from "react";
import { Input } from "./controls";

const MOST_SHOWN = 100;

interface SuggestingProps {
  label: string;
  placeholder?: string;
  /** Each with a remark, such as its type. */
  suggestions: readonly (readonly [text: string, remark: string])[];
  /** With `onChange`, for a box that edits a setting. */
  value?: string;
  onChange?: (text: string) => void;
  /** For a box that adds something, and is empty again after. */
  onPick?: (text: string) => void;
}

/** A box that takes any text, and lists the known names that hold what has been typed. */
export function Suggesting({ label, placeholder, suggestions, value, onChange, onPick }: SuggestingProps): ReactNode {
  const listId = useId();
  const [open, setOpen] = useState(false);
  const [typed, setTyped] = useState("");
  const [active, setActive] = useState(-1);
  const matching = open ? suggestions.filter(([text]) => text.toLowerCase().includes(typed.toLowerCase())) : [];
  const isComplete = matching.length === 1 && matching[0]?.[0] === typed;
  const shown = isComplete ? [] : matching.slice(0, MOST_SHOWN);

  const reset = (isOpen: boolean, text = ""): void => {
    setOpen(isOpen);
    setTyped(text);
    setActive(-1);
  };
  const pick = (text: string): void => {
    reset(false);
    if (text !== "") (onPick ?? onChange)?.(text);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      setOpen(true);
      setActive(Math.max(0, Math.min(shown.length - 1, active + (event.key === "ArrowDown" ? 1 : -1))));
    } else if (event.key === "Enter") {
      pick(shown[active]?.[0] ?? typed);
    } else if (event.key === "Escape" && shown.length > 0) {
      event.preventDefault();
      reset(false);
    }
  };
  return (
    <span className="suggesting">
      <Input
        label={label}
        role="combobox"
        aria-expanded={shown.length > 0}
        aria-controls={listId}
        aria-activedescendant={shown[active] && `${listId}-${active}`}
        placeholder={placeholder}
        value={value ?? typed}
        onChange={(text) => {
          reset(true, text);
          onChange?.(text);
        }}
        onFocus={() => setOpen(true)}
        onClick={() => setOpen(true)}
        onBlur={() => reset(false)}
        onKeyDown={onKeyDown}
      />
      {shown.length > 0 && (
        // Pressing the list must not take the focus, or it would close before the click.
        <div id={listId} role="listbox" tabIndex={-1} onMouseDown={(event) => event.preventDefault()}>
          {shown.map(([text, remark], index) => (
            <button
              key={text}
              id={`${listId}-${index}`}
              role="option"
              tabIndex={-1}
              aria-selected={index === active}
              ref={index === active ? (option) => option?.scrollIntoView({ block: "nearest" }) : undefined}
              onClick={() => pick(text)}
            >
              <span className="clip">{text}</span>
              <span className="clip muted">{remark}</span>
            </button>
          ))}
        </div>
      )}
    </span>
  );
}
