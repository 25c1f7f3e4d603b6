import { X } from "lucide-react";
import type { ReactNode } from "react";
import { CodeEditor } from "../code/LazyCodeEditor";
import { NO_RESULT, ResultLine } from "../code/LiveResult";
import { asList, asObject, asText, isList, type Json, objectOf, type Path, unusedName } from "../document/json";
import { useWide } from "../inspector/wide";
import { useChosenRecord, useStepNotes } from "../preview/records";
import { usePreview } from "../preview/store";
import { ProblemsAt } from "../problems/ProblemsAt";
import { AddButton, IconButton, Select } from "../widgets/controls";
import { counted } from "../widgets/words";
import { focusSetting, ListRows, RemoveButton } from "./collections";
import { ConditionEditor } from "./conditions/ConditionEditor";
import { AssignmentsEditor } from "./fieldEditors";
import { Grip, moved } from "./Grip";
import { TextEditor } from "./scalars";
import { type EditorProps, useSetting, useStepId } from "./scope";

const ACTIONS: Record<string, { title: string; blank: Json }> = {
  reject: { title: "Reject", blank: "" },
  tag: { title: "Tag", blank: "" },
  set: { title: "Set", blank: new Map() },
  remove: { title: "Remove", blank: "" },
};

const ACTION_OPTIONS = Object.entries(ACTIONS).map(([kind, { title }]) => [kind, title] as const);

const blankAction = (kind: string): Json => objectOf({ [kind]: ACTIONS[kind]?.blank ?? "" });

const isMessage = (kind: string): boolean => kind === "tag" || kind === "reject";

const fieldToRemove = (path: Path): ReactNode => (
  <CodeEditor path={path} language="field" label="Field to remove" hint="A field" />
);

function Action({ path }: { path: Path }): ReactNode {
  const setting = useSetting(path);
  const [[kind, value] = ["", null]] = asObject(setting.value);
  const inner = [...path, kind];
  const hint = kind === "tag" ? "e.g. check the price" : "e.g. no quantity";
  return (
    <div className="stack snug" data-setting={path.join("/")}>
      <div className="row action-row">
        <Select
          label="Action"
          value={kind}
          options={ACTION_OPTIONS}
          onChange={(next) =>
            setting.set(isMessage(kind) && isMessage(next) ? objectOf({ [next]: value }) : blankAction(next))
          }
        />
        <div className="grow" data-setting={inner.join("/")}>
          {kind === "remove" && !isList(value) && fieldToRemove(inner)}
          {isMessage(kind) && <CodeEditor path={inner} language="template" label="Message" hint={hint} />}
        </div>
        <IconButton icon={X} label="Remove action" onClick={() => setting.set(undefined)} />
      </div>
      {kind === "set" && <AssignmentsEditor path={inner} />}
      {isList(value) && <ListRows path={inner} blank="" renderItem={fieldToRemove} nested={false} />}
      <ProblemsAt path={inner} except={isList(value) ? [...value.keys()] : [...asObject(value).keys()]} />
      <ProblemsAt path={path} except={[kind]} />
    </div>
  );
}

interface RuleProps {
  list: Path;
  index: number;
  /** The chosen record, and what each rule that fired for it did. */
  tried: { id: number; changes: Map<string, string[]> } | undefined;
}

function Rule({ list, index, tried }: RuleProps): ReactNode {
  const path = [...list, index];
  const step = useStepId() ?? "";
  const all = useSetting(list);
  const rules = asList(all.value);
  const name =
    asText(useSetting([...path, "name"]).value).trim() === ""
      ? `rule ${index + 1}`
      : asText(asObject(rules[index]).get("name"));
  const then = useSetting([...path, "then"]);
  const actions = asList(then.value);
  const tallies = usePreview((state) => state.preview?.steps[step]?.counts.tallies);
  const changes = tried?.changes.get(name);
  return (
    <div className="rule" role="group" aria-label={name} data-setting={path.join("/")}>
      <Grip
        list={list}
        name={name}
        index={index}
        count={rules.length}
        onMove={(place) => all.set(moved(rules, index, place))}
      />
      <div className="rule-name" data-setting={[...path, "name"].join("/")}>
        <TextEditor path={[...path, "name"]} schema={{ default: name }} label="Name of rule" required />
      </div>
      <div className="clause" data-clause="when" data-setting={[...path, "when"].join("/")}>
        <span>When</span>
        <div className="stack snug">
          <ConditionEditor path={[...path, "when"]} label="When" hint="e.g. qty <= 0" isOneOfMany />
          <ProblemsAt path={[...path, "when"]} />
        </div>
      </div>
      <div className="clause" data-clause="then">
        <span>Then</span>
        <div className="stack snug">
          {actions.map((_, at) => (
            <Action key={at} path={[...path, "then", at]} />
          ))}
          <ProblemsAt path={[...path, "then"]} except={[...actions.keys()]} />
          <div className="row spread">
            <AddButton onClick={() => then.set([...actions, blankAction("tag")])}>Add an action</AddButton>
            <label className="salience" title="Rules with a higher salience go first, wherever they stand">
              Salience
              <TextEditor
                path={[...path, "salience"]}
                schema={{ type: "integer", default: 0 }}
                label="Salience"
                required={false}
              />
            </label>
          </div>
        </div>
      </div>
      <div className="rule-outcome">
        {tried && tallies ? (
          <ResultLine of={`Record ${tried.id}`}>
            {changes ? changes.join("; ") || "applies" : <span className="muted">does not apply</span>}
          </ResultLine>
        ) : (
          NO_RESULT
        )}
        <ProblemsAt path={path} except={["when", "then"]} />
      </div>
      {tallies && (
        <span
          className="badge"
          data-tone={tallies[name] ? "info" : "idle"}
          title="Records in the sample that this rule applied to"
        >
          {counted(tallies[name] ?? 0, "hit")}
        </span>
      )}
      <RemoveButton name="rule" onClick={() => all.set(rules.toSpliced(index, 1))} />
    </div>
  );
}

export function RulesEditor({ path }: EditorProps): ReactNode {
  const setting = useSetting(path);
  const rules = asList(setting.value);
  const step = useStepId();
  const record = useChosenRecord(step, "input");
  const fired = useStepNotes(step, "rule", { record, most: rules.length });
  const changes = new Map(fired.flatMap((note) => (note.kind === "rule" ? [[note.name, note.changes] as const] : [])));
  const add = (): void => {
    const name = unusedName(`Rule ${rules.length + 1}`, (taken) =>
      rules.some((rule) => asObject(rule).get("name") === taken),
    );
    setting.set([...rules, objectOf({ name, when: "", then: [blankAction("reject")] })]);
    focusSetting([...path, rules.length, "when"]);
    // The focus alone would leave its condition builder below the edge.
    requestAnimationFrame(() => document.querySelector(".rules > :last-child")?.scrollIntoView({ block: "center" }));
  };
  return (
    <>
      <div className="rules" data-wide={useWide()}>
        {rules.length > 0 && (
          <div className="rules-head">
            {["Rule", "When", "Then", "Hits"].map((title) => (
              <h3 key={title}>{title}</h3>
            ))}
          </div>
        )}
        {rules.map((_, index) => (
          <Rule key={index} list={path} index={index} tried={record && { id: record.id, changes }} />
        ))}
      </div>
      <AddButton onClick={add}>Add a rule</AddButton>
    </>
  );
}
