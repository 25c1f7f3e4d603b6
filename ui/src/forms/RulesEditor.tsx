import { X } from "lucide-react";
import type { ReactNode } from "react";
import { CodeEditor } from "../code/CodeEditor";
import { asList, asObject, asText, isList, type Json, objectOf, type Path, unusedName } from "../document/json";
import { usePreview } from "../preview/store";
import { ProblemsAt } from "../problems/ProblemsAt";
import { AddButton, IconButton, Select } from "../widgets/controls";
import { counted } from "../widgets/words";
import { focusSetting, ItemButtons, ListRows } from "./collections";
import { AssignmentsEditor } from "./fieldEditors";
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

const fieldToRemove = (path: Path): ReactNode => (
  <CodeEditor path={path} language="field" label="Field to remove" hint="A field" />
);

function Action({ path }: { path: Path }): ReactNode {
  const setting = useSetting(path);
  const [[kind, value] = ["", null]] = asObject(setting.value);
  const inner = [...path, kind];
  const isBlock = kind === "set" || isList(value);
  const message = { examples: [kind === "tag" ? "check the price" : "no quantity"] };
  return (
    <div className="stack snug" data-setting={path.join("/")}>
      <div className="row action-row">
        <Select
          label="Action"
          value={kind}
          options={ACTION_OPTIONS}
          onChange={(next) => setting.set(blankAction(next))}
        />
        <div className="grow">
          {kind === "remove" && !isBlock && fieldToRemove(inner)}
          {kind !== "remove" && !isBlock && <TextEditor path={inner} schema={message} label="Message" required />}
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

function Rule({ list, index }: { list: Path; index: number }): ReactNode {
  const path = [...list, index];
  const step = useStepId() ?? "";
  const name = asText(useSetting([...path, "name"]).value);
  const then = useSetting([...path, "then"]);
  const actions = asList(then.value);
  const tallies = usePreview((state) => state.preview?.steps[step]?.counts.tallies);
  return (
    <div className="card rule stack snug" data-setting={path.join("/")}>
      <div className="row">
        <TextEditor path={[...path, "name"]} schema={{}} label="Name of rule" required />
        {tallies && (
          <span className="badge" title="Records in the sample that this rule applied to">
            {counted(tallies[name] ?? 0, "hit")}
          </span>
        )}
        <ItemButtons path={list} index={index} noun="rule" />
      </div>
      <div className="clause" data-setting={[...path, "when"].join("/")}>
        <span>When</span>
        <div className="stack snug">
          <CodeEditor path={[...path, "when"]} language="formula" label="When" hint="e.g. qty <= 0" />
          <ProblemsAt path={[...path, "when"]} />
        </div>
      </div>
      <div className="clause">
        <span>Then</span>
        <div className="stack snug">
          {actions.map((_, at) => (
            <Action key={at} path={[...path, "then", at]} />
          ))}
          <ProblemsAt path={[...path, "then"]} except={[...actions.keys()]} />
          <div className="row spread">
            <AddButton onClick={() => then.set([...actions, blankAction("tag")])}>Add an action</AddButton>
            <label className="salience" title="Rules with a higher salience go first">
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
      <ProblemsAt path={path} except={["when", "then"]} />
    </div>
  );
}

export function RulesEditor({ path }: EditorProps): ReactNode {
  const setting = useSetting(path);
  const rules = asList(setting.value);
  const add = (): void => {
    const name = unusedName("rule", (taken) => rules.some((rule) => asObject(rule).get("name") === taken));
    const rule = new Map<string, Json>()
      .set("name", name)
      .set("when", "")
      .set("then", [blankAction("reject")]);
    setting.set([...rules, rule]);
    focusSetting([...path, rules.length, "when"]);
  };
  return (
    <>
      {rules.map((_, index) => (
        <Rule key={index} list={path} index={index} />
      ))}
      <AddButton onClick={add}>Add a rule</AddButton>
    </>
  );
}
