import { Braces, ListTree } from "lucide-react";
import { createContext, type ReactNode, useContext, useState } from "react";
import {
  asList,
  asObject,
  asText,
  isList,
  isObject,
  type Json,
  type Path,
  withEntry,
  withKeyRenamed,
} from "../document/json";
import { AddButton, IconButton, NameInput, Select } from "../widgets/controls";
import { Modal } from "../widgets/surfaces";
import { counted } from "../widgets/words";
import { focusSetting, RemoveButton } from "./collections";
import { LITERAL_HELP } from "./literal";
import { LiteralEditor } from "./scalars";
import { useSetting } from "./scope";

interface ValueProps {
  path: Path;
  label: string;
}

const SHAPES = [
  ["value", "Value"],
  ["record", "Record"],
  ["list", "List"],
] as const;

/** Where a value can be a field of the record: the text that stands for each, and its name. */
export const FieldValues = createContext<(readonly [value: string, name: string])[]>([]);

const shapeOf = (value: Json | undefined): string => (isObject(value) ? "record" : isList(value) ? "list" : "value");

const summaryOf = (value: Json | undefined): string =>
  isList(value) ? counted(value.length, "item") : counted(asObject(value).size, "field");

/** A value in another shape, with as much of it as that shape can hold. */
function reshaped(value: Json, shape: string): Json {
  const isBlank = value === null || value === "";
  if (shape === "list") return isBlank ? [] : [value];
  const [first = null] = isList(value) ? value : asObject(value).values();
  if (shape === "value") return shapeOf(first) === "value" ? first : null;
  if (isList(value)) return value.length === 1 && isObject(first) ? first : new Map([["items", value]]);
  return new Map(isBlank ? [] : [["value", value]]);
}

/** Whether to show a box for text. One that is being typed in stays, although `[1]` may start a longer text. */
function useBox(value: Json | undefined): [boolean, { onFocus: () => void; onBlur: () => void }] {
  const [isTyping, setTyping] = useState(false);
  return [isTyping || shapeOf(value) === "value", { onFocus: () => setTyping(true), onBlur: () => setTyping(false) }];
}

function Members({ path, label }: ValueProps): ReactNode {
  const { value, set } = useSetting(path);
  const [items, fields] = [asList(value), asObject(value)];
  const refuse = (name: string): string | undefined => (fields.has(name) ? "That field exists." : undefined);
  const add = (at: Path, next: Json): void => {
    set(next);
    focusSetting([...path, ...at], ".value-box input");
  };
  // The records of a list are mostly alike, so a new one starts with the fields of the last.
  const usual = [...asObject(items.at(-1)).keys()];
  const nextItem = usual.length > 0 ? new Map(usual.map((key) => [key, null])) : null;
  return (
    <div className="value-members">
      {items.map((_, index) => (
        <Member key={index} path={[...path, index]} label={`${label} ${index + 1}`} isRemovable>
          <span className="muted">{index + 1}</span>
        </Member>
      ))}
      {[...fields.keys()].map((key, index) => (
        <Member key={index} path={[...path, key]} label={`${key} in ${label}`} isRemovable>
          <NameInput
            label={`Name of ${key} in ${label}`}
            value={key}
            refuse={refuse}
            onCommit={(name) => set(withKeyRenamed(fields, key, name))}
          />
        </Member>
      ))}
      {isList(value) ? (
        <AddButton onClick={() => add([items.length, ...usual.slice(0, 1)], [...items, nextItem])}>
          Add an item
        </AddButton>
      ) : (
        <NameInput
          label={`Add a field to ${label}`}
          placeholder="+ Name a new field, then Enter"
          value=""
          refuse={refuse}
          onCommit={(name) => add([name], withEntry(fields, name, null))}
        />
      )}
    </div>
  );
}

function Member({
  path,
  label,
  isRemovable,
  children,
}: ValueProps & { isRemovable?: true; children: ReactNode }): ReactNode {
  const { value = null, set } = useSetting(path);
  const [hasBox, focus] = useBox(value);
  const fields = useContext(FieldValues);
  const isField = fields.some(([text]) => text === value);
  return (
    <>
      <div className="value-row" data-setting={path.join("/")}>
        {children}
        <Select
          label={`Shape of ${label}`}
          value={isField ? "field" : shapeOf(value)}
          options={fields.length > 0 ? [["field", "Field"], ...SHAPES] : SHAPES}
          onChange={(shape) => set(shape === "field" ? fields[0]?.[0] : reshaped(isField ? null : value, shape))}
        />
        {isField ? (
          <Select label={`Field for ${label}`} value={asText(value)} options={fields} onChange={set} />
        ) : hasBox ? (
          <div className="value-box" {...focus}>
            <LiteralEditor path={path} label={`Value of ${label}`} />
          </div>
        ) : (
          <span className="muted">{summaryOf(value)}</span>
        )}
        {isRemovable && <RemoveButton name={label} onClick={() => set(undefined)} />}
      </div>
      {shapeOf(value) !== "value" && <Members path={path} label={label} />}
    </>
  );
}

/** Any value: a box for a plain one, which `children` may replace, and a dialog of rows for a record or a list. */
export function ValueEditor({ path, label, children }: ValueProps & { children?: ReactNode }): ReactNode {
  const { value } = useSetting(path);
  const [hasBox, focus] = useBox(value);
  const [isOpen, setOpen] = useState(false);
  const open = (): void => setOpen(true);
  return (
    <div className="any-value">
      {hasBox && <div {...focus}>{children ?? <LiteralEditor path={path} label={label} />}</div>}
      {hasBox && children && <AddButton onClick={open}>Make it a record or a list</AddButton>}
      {hasBox && !children && <IconButton icon={ListTree} label={`Make ${label} a record or a list`} onClick={open} />}
      {!hasBox && (
        <button className="button" aria-label={`Edit ${label}`} onClick={open}>
          <Braces /> {summaryOf(value)}
        </button>
      )}
      {isOpen && (
        <Modal title={`Edit ${label}`} onClose={() => setOpen(false)}>
          <div className="scroll value-tree">
            <Member path={path} label={label}>
              <strong className="clip">{label}</strong>
            </Member>
          </div>
          <footer className="row">
            <span className="help grow">{LITERAL_HELP}</span>
            <button className="button" onClick={({ currentTarget }) => currentTarget.closest("dialog")?.close()}>
              Close
            </button>
          </footer>
        </Modal>
      )}
    </div>
  );
}
