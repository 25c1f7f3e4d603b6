import { type ReactNode, useRef } from "react";
import { useFieldDrop } from "../code/fieldDrag";
import { asList, type Path } from "../document/json";
import { leavesOf, suggestionsOf, useKnownFields } from "../preview/fields";
import { Suggesting } from "../widgets/Suggesting";
import { useSetting, useStepId } from "./scope";

/** Adds to a list of fields: one that is chosen or dropped or, where a step wants many, all the others. */
export function FieldAdder({ path, label }: { path: Path; label: string }): ReactNode {
  const setting = useSetting(path);
  const listed = asList(setting.value);
  const known = useKnownFields(useStepId(), "input");
  const taken = new Set(listed);
  const others = known.filter((field) => !taken.has(field.path));
  const leaves = leavesOf(known).flatMap((field) => (taken.has(field.path) ? [] : field.path));
  const add = (field: string): void => void (taken.has(field) || setting.set([...listed, field]));
  const host = useRef<HTMLDivElement>(null);
  useFieldDrop(host, (dropped) => add(dropped.path));
  return (
    <>
      <div ref={host} className="grow">
        <Suggesting
          label={`Add to ${label}`}
          placeholder="+ Choose or drop a field"
          suggestions={suggestionsOf(others)}
          onPick={add}
        />
      </div>
      {path.at(-1) === "fields" && leaves.length > 1 && (
        <button className="link tight-label" onClick={() => setting.set([...listed, ...leaves])}>
          Add all
        </button>
      )}
    </>
  );
}
