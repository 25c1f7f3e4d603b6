import { ChevronDown, type LucideIcon, Plus } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";

interface IconButtonProps extends ComponentProps<"button"> {
  icon: LucideIcon;
  label: string;
}

export function IconButton({ icon: Icon, label, ...rest }: IconButtonProps): ReactNode {
  return (
    <button className="icon-button" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}

export function AddButton({ children, onClick }: { children: string; onClick: () => void }): ReactNode {
  return (
    <button className="add-button" onClick={onClick}>
      <Plus />
      {children}
    </button>
  );
}

interface SelectProps {
  label: string;
  value: string;
  options: readonly (readonly [value: string, text: string])[];
  onChange: (value: string) => void;
}

/** A value that is not among the options is listed too, so the box never shows something other than what is set. */
export function Select({ label, value, options, onChange }: SelectProps): ReactNode {
  const listed = options.some(([option]) => option === value) ? options : [[value, value], ...options];
  return (
    <span className="select" data-unset={value === ""}>
      <select aria-label={label} value={value} onChange={(event) => onChange(event.target.value)}>
        {listed.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
      <ChevronDown />
    </span>
  );
}

interface InputProps extends Omit<ComponentProps<"input">, "onChange" | "value"> {
  label: string;
  value: string;
  onChange: (text: string) => void;
}

export function Input({ label, onChange, ...rest }: InputProps): ReactNode {
  return (
    <input
      aria-label={label}
      spellCheck={false}
      autoCorrect="off"
      autoCapitalize="off"
      autoComplete="off"
      onChange={(event) => onChange(event.target.value)}
      {...rest}
    />
  );
}

interface NameInputProps {
  label: string;
  value: string;
  placeholder?: string;
  /** Says what is wrong with a name, if anything. */
  refuse?: (name: string) => string | undefined;
  mayBeEmpty?: boolean;
  onCommit: (name: string) => void;
}

/** An input for a name that other things depend on: it is applied on Enter or on leaving, and only if valid. */
export function NameInput({ label, value, placeholder, refuse, mayBeEmpty, onCommit }: NameInputProps): ReactNode {
  const [typed, setTyped] = useState<string | null>(null);
  const name = typed?.trim() ?? value;
  const refusal = name === value ? undefined : name === "" && !mayBeEmpty ? "It cannot be empty." : refuse?.(name);
  const commit = (): void => {
    setTyped(null);
    if (name !== value && !refusal) onCommit(name);
  };
  return (
    <span className="name-input">
      <Input
        label={label}
        className="mono"
        value={typed ?? value}
        placeholder={placeholder}
        aria-invalid={refusal !== undefined}
        onChange={setTyped}
        onBlur={commit}
        onKeyDown={(event) => {
          if (event.key === "Enter" && !refusal) commit();
          if (event.key === "Escape") setTyped(null);
        }}
      />
      {refusal && <span className="refusal">{refusal}</span>}
    </span>
  );
}

interface CheckboxProps {
  checked: boolean;
  onChange: (checked: boolean) => void;
  children: string;
}

export function Checkbox({ checked, onChange, children }: CheckboxProps): ReactNode {
  return (
    <label className="row checkbox" title={children}>
      <input
        type="checkbox"
        aria-label={children}
        checked={checked}
        onChange={(event) => onChange(event.target.checked)}
      />
      <span className="clip">{children}</span>
    </label>
  );
}
