import { X } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { messageOf } from "../bridge/bridge";
import type { DtlFunction } from "../bridge/contract";
import { asObject, type JsonObject, type Path, unusedName, withEntry } from "../document/json";
import { focusSetting } from "../forms/collections";
import { type EditorProps, useSetting, useStepId } from "../forms/scope";
import { useKnownFields } from "../preview/fields";
import { ProblemsAt } from "../problems/ProblemsAt";
import { AddButton, IconButton, NameInput } from "../widgets/controls";
import { Notice, Prose } from "../widgets/surfaces";
import { rulesAsText, rulesFromText, withRuleRenamed } from "./calls";
import { DtlContext, suggestionsFor } from "./context";
import "./dtl.css";
import { Statements } from "./tree";

function RulesText({ path, usual }: { path: Path; usual: string }): ReactNode {
  const setting = useSetting(path);
  const rules = asObject(setting.value);
  const written = rulesAsText(rules);
  // What was typed stands until the rules change in another way, such as by undo.
  const [typed, setTyped] = useState<{ text: string; over: string; error?: string }>();
  const current = typed?.over === written ? typed : undefined;
  const text = current?.text ?? written;
  const onTyped = (next: string): void => {
    try {
      const read = rulesFromText(next, usual);
      setTyped({ text: next, over: rulesAsText(read) });
      setting.type(read);
    } catch (error) {
      setTyped({ text: next, over: written, error: messageOf(error) });
    }
  };
  return (
    <>
      <textarea
        className="mono dtl-text"
        aria-label="Rules as text"
        aria-invalid={current?.error !== undefined}
        spellCheck={false}
        rows={Math.min(24, text.split("\n").length + 3)}
        value={text}
        onChange={(event) => onTyped(event.target.value)}
      />
      {current?.error && <Notice tone="error">This text is not applied yet ({current.error}).</Notice>}
      {[...rules.keys()].map((name) => (
        <ProblemsAt key={name} path={[...path, name]} />
      ))}
      <p className="help">Paste named rules, a list of statements, or a whole transform from Sesam.</p>
    </>
  );
}

function Help({ info }: { info: DtlFunction | undefined }): ReactNode {
  if (!info) {
    return (
      <p className="help">
        <Prose text="Statements build the target from the source. `_S.name` reads a field; other text stands for itself." />
      </p>
    );
  }
  return (
    <p className="help dtl-help" role="note">
      <strong>{info.name}</strong> <Prose text={info.summary} />
      <br />
      <code>{info.example}</code>
      {!info.is_statement && info.result && (
        <>
          {" "}
          gives <code>{info.result}</code>
        </>
      )}
    </p>
  );
}

/** Named DTL rules, as a tree of statements or as text. */
export function DtlEditor({ path, schema, required }: EditorProps): ReactNode {
  const setting = useSetting(path);
  const rules = asObject(setting.value);
  const known = useKnownFields(useStepId(), "input");
  const [asText, setAsText] = useState(false);
  const [explained, explain] = useState<DtlFunction>();
  const suggestions = useMemo(() => suggestionsFor(known), [known]);
  const surroundings = useMemo(() => ({ rules: [...rules.keys()], ...suggestions, explain }), [rules, suggestions]);
  const special = schema["x-rules"] ?? [];
  const change = (next: JsonObject): void => setting.set(next.size === 0 && !required ? undefined : next);
  const add = (name: string): void => {
    change(withEntry(rules, name, []));
    focusSetting([...path, name]);
  };
  const rule = (name: string): ReactNode => (
    <section key={name} className="card dtl-rule" aria-label={`Rule ${name}`} data-setting={[...path, name].join("/")}>
      <div className="row">
        <NameInput
          label="Name of rule"
          value={name}
          refuse={(next) => (rules.has(next) ? "That rule exists." : undefined)}
          onCommit={(next) => change(withRuleRenamed(rules, name, next))}
        />
        <IconButton icon={X} label={`Remove rule ${name}`} onClick={() => change(withEntry(rules, name, undefined))} />
      </div>
      <Statements path={[...path, name]} />
    </section>
  );
  return (
    <div className="stack snug dtl">
      {asText ? (
        <RulesText path={path} usual={special[0] ?? "default"} />
      ) : (
        <DtlContext value={surroundings}>{[...rules.keys()].map(rule)}</DtlContext>
      )}
      <div className="row dtl-openings">
        {!asText &&
          special
            .filter((name) => !rules.has(name))
            .map((name) => (
              <AddButton key={name} onClick={() => add(name)}>
                {name}
              </AddButton>
            ))}
        {!asText && rules.size > 0 && (
          <AddButton onClick={() => add(unusedName("rule", (name) => rules.has(name)))}>Add a rule to apply</AddButton>
        )}
        <button className="link dtl-view" onClick={() => setAsText(!asText)}>
          {asText ? "Edit as a form" : "Edit as text"}
        </button>
      </div>
      {!asText && rules.size > 0 && <Help info={explained} />}
    </div>
  );
}
