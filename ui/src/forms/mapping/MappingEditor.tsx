import { Check, ClipboardPaste, Eye, EyeOff, GripVertical } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import type { Cell } from "../../bridge/contract";
import { editing, type TargetField } from "../../bridge/editing";
import { startFieldDrag, useFieldDrop } from "../../code/fieldDrag";
import { CellView } from "../../data/CellView";
import { asObject, asText, type JsonObject, type Path, withEntry } from "../../document/json";
import { flatten } from "../../preview/cells";
import { leavesOf, useKnownFields } from "../../preview/fields";
import { useChosenRecord } from "../../preview/records";
import { ProblemsAt, useFaultyKeys } from "../../problems/ProblemsAt";
import { IconButton, NameInput } from "../../widgets/controls";
import { FieldName } from "../../widgets/FieldName";
import { Suggesting } from "../../widgets/Suggesting";
import { useFew } from "../../widgets/useFew";
import { counted } from "../../widgets/words";
import { focusSetting } from "../collections";
import { PasteDialog } from "../PasteDialog";
import { editFollowingRenames } from "../renames";
import { type EditorProps, readSetting, useSetting, useStepId, withSetting } from "../scope";
import { joined, setTargets, sourceOf, useTargets } from "./targets";

type ChangeMap = (change: (map: JsonObject) => JsonObject) => void;

interface SourceRowProps {
  path: Path;
  field: string;
  sample: Cell | undefined;
  /** Whether the name that the field comes out under is one of the pasted sample's. */
  isWanted: boolean;
  changeMap: ChangeMap;
}

function SourceRow({ path, field, sample, isWanted, changeMap }: SourceRowProps): ReactNode {
  const setting = useSetting(path);
  const [name, isRemoved] = [asText(setting.value), setting.value === null];
  const target = useRef<HTMLDivElement>(null);
  useFieldDrop(target, name === "" ? null : (dropped) => changeMap((map) => joined(map, dropped.path, name)));
  return (
    <div data-setting={path.join("/")}>
      <div className="mapping-row" data-wire={isRemoved ? "removed" : name !== "" || isWanted ? "joined" : "same"}>
        <div
          className="mapping-source"
          title={field}
          data-field={field}
          onPointerDown={(event) => startFieldDrag(event, field)}
        >
          <GripVertical />
          <div className="field-source">
            <FieldName path={field} />
            {sample !== undefined && <CellView cell={sample} />}
          </div>
        </div>
        <span className="mapping-wire" />
        <div ref={target} className="mapping-target" title={name}>
          <NameInput
            label={`New name of ${field}`}
            value={name}
            placeholder={isRemoved ? "removed" : "unchanged"}
            mayBeEmpty
            onCommit={(next) =>
              changeMap((map) => withEntry(map, field, next === "" || next === field ? undefined : next))
            }
          />
        </div>
        <IconButton
          icon={isRemoved ? EyeOff : Eye}
          label={`Remove ${field}`}
          aria-pressed={isRemoved}
          onClick={() => setting.set(isRemoved ? undefined : null)}
        />
      </div>
      {setting.value !== undefined && <ProblemsAt path={path} />}
    </div>
  );
}

interface OpenTargetProps {
  target: TargetField;
  suggestions: [string, string][];
  onJoin: (source: string) => void;
  onLastChosen: (source: string) => void;
}

/** A field of the pasted sample that no source fills yet. */
function OpenTarget({
  target: { path, sample, source },
  suggestions,
  onJoin,
  onLastChosen,
}: OpenTargetProps): ReactNode {
  const row = useRef<HTMLDivElement>(null);
  useFieldDrop(row, (dropped) => onJoin(dropped.path));
  // The row goes once it is filled, so the focus moves on first.
  const choose = (chosen: string): void => {
    const next = row.current?.nextElementSibling?.querySelector("input");
    if (next) next.focus();
    else onLastChosen(chosen);
    onJoin(chosen);
  };
  return (
    <div ref={row} className="mapping-row" data-wire={source === null ? "open" : "suggested"} data-target={path}>
      <Suggesting
        label={`Source of ${path}`}
        placeholder={source ?? "+ Drop or choose"}
        suggestions={suggestions}
        onPick={choose}
      />
      <span className="mapping-wire" />
      <div className="field-source" title={path}>
        <FieldName path={path} />
        <span className="clip muted cell">{sample}</span>
      </div>
      {source !== null && (
        <IconButton icon={Check} label={`Join ${source} to ${path}`} onClick={() => choose(source)} />
      )}
    </div>
  );
}

export function MappingEditor({ path }: EditorProps): ReactNode {
  const step = useStepId() ?? "";
  const map = asObject(useSetting(path).value);
  const known = useKnownFields(step, "input");
  const chosen = new Map(flatten(useChosenRecord(step, "input")?.fields ?? []));
  const targets = useTargets(step) ?? [];
  const [added, setAdded] = useState<string[]>([]);
  const [isPasting, setPasting] = useState(false);

  const changeMap: ChangeMap = (change) =>
    void editFollowingRenames(step, (pipeline) =>
      withSetting(pipeline, step, path, change(asObject(readSetting(pipeline, step, path)))),
    );
  const samples = new Map(known.map((field) => [field.path, chosen.get(field.path) ?? field.sample]));
  const fields = [...new Set([...samples.keys(), ...added, ...map.keys()])];
  const sources = new Set(targets.map((target) => sourceOf(map, fields, target.path)));
  const open = targets
    .filter((target) => sourceOf(map, fields, target.path) === undefined)
    .map((target) => (sources.has(target.source ?? "") ? { ...target, source: null } : target));
  const suggested = open.filter(({ source }) => source !== null);
  const unwanted = leavesOf(known).filter((field) => !sources.has(field.path) && !map.has(field.path));
  const faulty = useFaultyKeys(path);
  const { shown, search, more } = useFew(fields, "fields", {
    textOf: (field) => `${field} ${asText(map.get(field))}`,
    isKept: (field) => typeof map.get(field) === "string" || faulty.has(field) || added.includes(field),
  });
  const toFill = useFew(open, "target fields");
  const suggestions = open.length > 0 ? fields.map((field): [string, string] => [field, ""]) : [];

  return (
    <div className="mapping">
      <button className="add-button" onClick={() => setPasting(true)}>
        <ClipboardPaste /> Paste a sample of the target
      </button>
      {open.length > 0 && (
        <div className="card mapping-open">
          <div className="row spread">
            <h3>{counted(open.length, "target field")} to fill</h3>
            {suggested.length > 0 && (
              <button
                className="link"
                onClick={() =>
                  changeMap((all) => suggested.reduce((so, it) => joined(so, it.source ?? "", it.path), all))
                }
              >
                Accept {counted(suggested.length, "suggestion")}
              </button>
            )}
          </div>
          {toFill.shown.map((target) => (
            <OpenTarget
              key={target.path}
              {...{ target, suggestions }}
              onJoin={(source) => changeMap((all) => joined(all, source, target.path))}
              onLastChosen={(source) => focusSetting([...path, source], "input")}
            />
          ))}
          {toFill.more}
        </div>
      )}
      {targets.length > 0 && suggested.length === 0 && unwanted.length > 0 && (
        <button
          className="add-button"
          onClick={() => changeMap((all) => new Map([...all, ...unwanted.map((it) => [it.path, null] as const)]))}
        >
          <EyeOff /> Remove the {counted(unwanted.length, "field")} that the target lacks
        </button>
      )}
      {search}
      {fields.length === 0 ? (
        <p className="help">Once records reach this step, their fields are listed here.</p>
      ) : (
        <div className="mapping-row mapping-head">
          <h3>Source</h3>
          <span />
          <h3>Target</h3>
        </div>
      )}
      {shown.map((field) => (
        <SourceRow
          key={field}
          path={[...path, field]}
          sample={samples.get(field)}
          isWanted={sources.has(field)}
          {...{ field, changeMap }}
        />
      ))}
      {more}
      <NameInput
        label="Add a field"
        placeholder="+ Name another field, then Enter"
        value=""
        onCommit={(field) => {
          setAdded([...added, field]);
          focusSetting([...path, field], "input");
        }}
      />
      {isPasting && (
        <PasteDialog
          title="Paste a sample of the target"
          help="One record as the API or the next system wants it, in JSON. Its fields are matched to yours by name and by value."
          label="Sample of the target"
          example={'{"sku": "K7", "price": {"amount": 19.90}}'}
          action="Suggest matches"
          onSubmit={async (sample) => setTargets(step, await editing.suggestMatches(sample, leavesOf(known)))}
          onClose={() => setPasting(false)}
        />
      )}
    </div>
  );
}
