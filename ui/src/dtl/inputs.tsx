import { type ReactNode, useContext } from "react";
import type { DtlFunction, DtlParameter } from "../bridge/contract";
import { asText, type Path } from "../document/json";
import { readLiteral, writeLiteral } from "../forms/literal";
import { useSetting } from "../forms/scope";
import { Input, Select } from "../widgets/controls";
import { Suggesting } from "../widgets/Suggesting";
import { DtlContext, functionNamed, functionsOf } from "./context";

const focusInput = (holder: HTMLElement | null): void => holder?.querySelector("input")?.focus();

interface PickerProps {
  isStatement: boolean;
  label: string;
  onPick: (info: DtlFunction) => void;
  /** For a picker that is opened in the place of something else. */
  onClose?: () => void;
}

export function FunctionPicker({ isStatement, label, onPick, onClose }: PickerProps): ReactNode {
  const pick = (name: string): void => {
    const info = functionNamed(name, isStatement) ?? functionsOf(isStatement).find((it) => it.name.startsWith(name));
    if (!info) return;
    onPick(info);
    onClose?.();
  };
  return (
    <span
      role="presentation"
      className="dtl-picker grow"
      ref={onClose && focusInput}
      onBlur={onClose}
      onKeyDownCapture={(event) => event.key === "Escape" && onClose?.()}
    >
      <Suggesting
        label={label}
        placeholder={onClose ? "Type a name" : `+ ${label}`}
        suggestions={functionsOf(isStatement).map(({ name, summary }) => [name, summary.replaceAll("`", "")])}
        onPick={pick}
      />
    </span>
  );
}

/** An argument that is no call: a constant, a path, or the name of something. */
export function PlainInput({
  path,
  label,
  takes,
}: {
  path: Path;
  label: string;
  takes: DtlParameter["takes"];
}): ReactNode {
  const { value, set, type } = useSetting(path);
  const { rules, names, paths } = useContext(DtlContext);
  if (takes === "rule") {
    return <Select label={label} value={asText(value)} options={rules.map((rule) => [rule, rule])} onChange={set} />;
  }
  if (takes === "dataset") return <Input label={label} value={asText(value)} onChange={type} />;
  if (takes === "name") {
    return <Suggesting label={label} placeholder="A name" suggestions={names} value={asText(value)} onChange={type} />;
  }
  const typeLiteral = (text: string): void => type(readLiteral(text));
  if (takes === "literal")
    return <Input label={label} value={value === "" ? "" : writeLiteral(value)} onChange={typeLiteral} />;
  return (
    <Suggesting
      label={label}
      placeholder="null"
      suggestions={paths}
      value={writeLiteral(value)}
      onChange={typeLiteral}
    />
  );
}
