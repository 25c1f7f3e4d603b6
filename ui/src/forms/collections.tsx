import { X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { asList, asObject, type Json, type Path, withEntry, withKeyRenamed } from "../document/json";
import { ProblemsAt, useFaultyKeys } from "../problems/ProblemsAt";
import { AddButton, IconButton, NameInput } from "../widgets/controls";
import { useFew } from "../widgets/useFew";
import { Grip, moved } from "./Grip";
import { useSetting } from "./scope";

/** Puts the cursor in the control of a row that the coming render adds. */
export function focusSetting(path: Path, control = ":is(input, select, .cm-content):not(.name-input *)"): void {
  const before = document.activeElement;
  requestAnimationFrame(() => {
    // On a busy computer the frame can come after the user has gone on to another box.
    const now = document.activeElement;
    if (before !== document.body && now !== before && now?.matches(".inspector :is(input, .cm-content)")) return;
    const row = document.querySelector(`[data-setting="${CSS.escape(path.join("/"))}"]`);
    row?.querySelector<HTMLElement>(control)?.focus();
  });
}

export function RemoveButton({ name, onClick }: { name: string; onClick: () => void }): ReactNode {
  return <IconButton icon={X} label={`Remove ${name}`} onClick={onClick} />;
}

/** Buttons that move and remove the item at `index` of the list at `path`. */
export function ItemButtons({ path, index, noun }: { path: Path; index: number; noun: string }): ReactNode {
  const setting = useSetting(path);
  const items = asList(setting.value);
  return (
    <span className="item-buttons">
      {items.length > 1 && (
        <Grip
          list={path}
          name={`${noun} ${index + 1}`}
          index={index}
          count={items.length}
          onMove={(place) => setting.set(moved(items, index, place))}
        />
      )}
      <RemoveButton name={noun} onClick={() => setting.set(items.toSpliced(index, 1))} />
    </span>
  );
}

interface ListRowsProps {
  path: Path;
  blank: Json;
  renderItem: (path: Path) => ReactNode;
  /** The items are forms, which show their own problems. */
  nested: boolean;
  /** Takes the place of the button that adds a blank item. */
  adder?: ReactNode;
}

export function ListRows({ path, blank, renderItem, nested, adder }: ListRowsProps): ReactNode {
  const setting = useSetting(path);
  const items = asList(setting.value);
  const [lastAdded, setLastAdded] = useState(-1);
  // Rows are dragged by their places on screen, so none is left out between two that show.
  const last = Math.max(lastAdded, ...[...useFaultyKeys(path)].map(Number));
  const { shown, more } = useFew([...items.keys()], "items", { isKept: (index) => index <= last });
  const add = (): void => {
    setLastAdded(items.length);
    setting.set([...items, blank]);
    focusSetting([...path, items.length]);
  };
  return (
    <>
      {shown.map((index) => (
        <div key={index} className="stack snug">
          <div className={nested ? "row card list-card" : "row"} data-setting={[...path, index].join("/")}>
            <div className="grow stack">{renderItem([...path, index])}</div>
            <ItemButtons path={path} index={index} noun="item" />
          </div>
          {!nested && <ProblemsAt path={[...path, index]} />}
        </div>
      ))}
      {more}
      <div className="row">{adder || <AddButton onClick={add}>Add</AddButton>}</div>
    </>
  );
}

interface KeyedRowsProps {
  path: Path;
  /** What a key is, such as "field" or "parameter". */
  noun: string;
  blank: Json;
  renderValue: (path: Path, key: string) => ReactNode;
  /** Puts each value under its key, after this word, rather than beside it, and lets the rows be reordered. */
  stacked?: string;
  /** Takes over renaming a key and, without a new name, removing it. */
  onRekey?: (key: string, name: string | undefined) => void;
  /** Takes over renaming alone. */
  onRename?: (key: string, name: string) => void;
  /** Leaves an empty object in the file when the last row is removed. */
  keepEmpty?: boolean;
}

/** Rows of a name and a value, kept in the order in which they were added. */
export function KeyedRows(props: KeyedRowsProps): ReactNode {
  const { path, noun, blank, renderValue, stacked, keepEmpty, onRekey, onRename } = props;
  const setting = useSetting(path);
  const entries = asObject(setting.value);
  const refuse = (name: string): string | undefined =>
    entries.has(name) ? `That ${noun} is listed already.` : undefined;
  const rekey = (key: string, name: string | undefined): void => {
    if (onRekey) onRekey(key, name);
    else if (name !== undefined && onRename) onRename(key, name);
    else if (name !== undefined) setting.set(withKeyRenamed(entries, key, name));
    else setting.set(entries.size > 1 || keepEmpty ? withEntry(entries, key, undefined) : undefined);
  };
  return (
    <>
      {[...entries.keys()].map((key, index) => (
        <div key={index} className="stack snug">
          <div className="keyed-row" data-stacked={stacked !== undefined} data-setting={[...path, key].join("/")}>
            <NameInput label={`Name of ${noun}`} value={key} refuse={refuse} onCommit={(name) => rekey(key, name)} />
            <div className="keyed-value" data-lead={stacked}>
              {renderValue([...path, key], key)}
            </div>
            <span className="item-buttons">
              {stacked && entries.size > 1 && (
                <Grip
                  list={path}
                  name={key}
                  index={index}
                  count={entries.size}
                  onMove={(place) => setting.set(new Map(moved([...entries], index, place)))}
                />
              )}
              <RemoveButton name={key} onClick={() => rekey(key, undefined)} />
            </span>
          </div>
          <ProblemsAt path={[...path, key]} />
        </div>
      ))}
      <NameInput
        label={`Add a ${noun}`}
        placeholder={`+ Name a new ${noun}, then Enter`}
        value=""
        refuse={refuse}
        onCommit={(name) => {
          setting.set(withEntry(entries, name, blank));
          focusSetting([...path, name]);
        }}
      />
    </>
  );
}
