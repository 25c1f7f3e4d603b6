import { Equal } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { labelOf } from "../catalogue/store";
import { useFieldDrop } from "../code/fieldDrag";
import { connect, graph } from "../document/actions";
import { asObject, asText, type JsonObject, type Path, withEntry, withKeyRenamed } from "../document/json";
import { findStep, MAIN } from "../document/pipeline";
import { edit, useDocument } from "../document/store";
import { referenceTo, type Wire } from "../document/wiring";
import { type KnownField, suggestionsOf, useKnownFields, useSideFields } from "../preview/fields";
import { usePossibleInputs } from "../preview/outlets";
import { ProblemsAt } from "../problems/ProblemsAt";
import { Select } from "../widgets/controls";
import { Suggesting } from "../widgets/Suggesting";
import { KeyedRows, RemoveButton } from "./collections";
import { ConditionEditor } from "./conditions/ConditionEditor";
import { type EditorProps, useSetting, useStepId, withSetting } from "./scope";

/** A side input. Choosing one here is the same as drawing its wire. */
export function StepEditor({ path, label }: EditorProps): ReactNode {
  const pipeline = useDocument((state) => state.pipeline);
  const chosen = asText(useSetting(path).value);
  const wires = usePossibleInputs(useStepId() ?? "");
  const titleOf = (wire: Wire): string => {
    const step = findStep(pipeline, wire.step);
    return step?.has("name") && wire.port === MAIN ? `${labelOf(step)} (${wire.step})` : referenceTo(wire);
  };
  const options = wires.map((wire) => [referenceTo(wire), titleOf(wire)] as const);
  const choose = (reference: string): void => {
    const wire = wires.find((candidate) => referenceTo(candidate) === reference);
    if (wire) connect({ ...wire, side: String(path[0]) });
  };
  return (
    <Select
      label={label}
      value={chosen}
      options={chosen === "" ? [["", "Choose a step, or wire one in"], ...options] : options}
      onChange={choose}
    />
  );
}

function OtherField({ path, known }: { path: Path; known: KnownField[] }): ReactNode {
  const setting = useSetting(path);
  return (
    <Suggesting
      label={`Field that equals ${path.at(-1)}`}
      placeholder="Their field"
      value={asText(setting.value)}
      suggestions={suggestionsOf(known)}
      onChange={setting.type}
    />
  );
}

/** Pairs of a field of the step's own records and one of its side input's. */
export function FieldPairsEditor({ path }: EditorProps): ReactNode {
  const step = useStepId();
  const [ours, theirs] = [useKnownFields(step, "input"), useSideFields(step)];
  const setting = useSetting(path);
  const pairs = asObject(setting.value);
  const add = (field: string): void =>
    setting.set(withEntry(pairs, field, theirs.some((other) => other.path === field) ? field : ""));
  const adder = useRef<HTMLDivElement>(null);
  useFieldDrop(adder, (dropped) => pairs.has(dropped.path) || add(dropped.path));
  return (
    <>
      {[...pairs.keys()].map((field) => (
        <div key={field} className="stack snug" data-setting={[...path, field].join("/")}>
          <div className="row pair">
            <span className="clip">{field}</span>
            <Equal className="muted" />
            <OtherField path={[...path, field]} known={theirs} />
            <RemoveButton name={field} onClick={() => setting.set(withEntry(pairs, field, undefined))} />
          </div>
          <ProblemsAt path={[...path, field]} />
        </div>
      ))}
      <div ref={adder}>
        <Suggesting
          label="Add a field to match"
          placeholder="+ Choose a field of these records"
          suggestions={suggestionsOf(ours.filter((field) => !pairs.has(field.path)))}
          onPick={(field) => pairs.has(field) || add(field)}
        />
      </div>
    </>
  );
}

/** A condition for each port. A port's wires follow its rename, and go when it does. */
export function RoutesEditor({ path }: EditorProps): ReactNode {
  const step = useStepId() ?? "";
  const routes = asObject(useSetting(path).value);
  const rekey = (port: string, name: string | undefined): void => {
    const next: JsonObject =
      name === undefined ? withEntry(routes, port, undefined) : withKeyRenamed(routes, port, name);
    edit((pipeline) => withSetting(graph.renamePort(pipeline, { step, port }, name), step, path, next));
  };
  return (
    <KeyedRows
      path={path}
      noun="route"
      blank=""
      stacked="if"
      onRekey={rekey}
      renderValue={(at, name) => (
        <ConditionEditor path={at} label={`Condition for ${name}`} hint="e.g. kg > 30" isOneOfMany />
      )}
    />
  );
}
