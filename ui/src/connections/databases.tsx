import { ListChecks, PlugZap } from "lucide-react";
import { type ReactNode, useState } from "react";
import { bridge } from "../bridge/bridge";
import { type Answered, useAnswer } from "../bridge/useAnswer";
import { asObject, asText } from "../document/json";
import { currentDraft, useDocument } from "../document/store";
import { type EditorProps, useSetting, useSurroundings } from "../forms/scope";
import { ProblemNotice } from "../problems/ProblemsAt";
import { Suggesting } from "../widgets/Suggesting";
import { Notice, Prose } from "../widgets/surfaces";
import { sentence } from "../widgets/words";
import { useSecretsStored } from "./secrets";

const TYPING_PAUSE_MS = 250;

/** Changes when a connection may lead somewhere else, or sign in differently. */
const useReach = (): string => `${useSecretsStored()} ${useSurroundings()}`;

/** Asks when told to, and forgets the answer once `subject` changes. */
function useOnDemand<T>(subject: string, ask: () => Promise<T>): Answered<T> & { waiting: boolean; start: () => void } {
  const [asked, setAsked] = useState<{ subject: string; at: number }>();
  if (asked && asked.subject !== subject) setAsked(undefined);
  const question = asked?.subject === subject ? String(asked.at) : null;
  const answered = useAnswer(question, ask);
  const waiting = question !== null && answered.answer === undefined && answered.error === undefined;
  return { ...answered, waiting, start: () => setAsked({ subject, at: Date.now() }) };
}

/** An answer comes below its button, which may be the last thing in sight. */
const showWhole = (group: HTMLElement | null): void => group?.scrollIntoView({ block: "nearest" });

const Refusal = ({ error }: { error: string }): ReactNode => (
  <Notice tone="error">
    <Prose text={sentence(error)} />
  </Notice>
);

export function DatabaseTest({ name }: { name: string }): ReactNode {
  const environment = useDocument((state) => state.environment);
  const { answer, error, waiting, start } = useOnDemand(useReach(), () => bridge.testDatabase(currentDraft(), name));
  return (
    <div className="stack snug" role="group" aria-label="Test" ref={answer || error ? showWhole : undefined}>
      <div className="row">
        <button className="button" disabled={waiting} onClick={start}>
          <PlugZap /> Test
        </button>
        <span className="muted">{waiting ? "Connecting…" : `Connects as in ${environment}.`}</span>
      </div>
      {answer && <Notice tone="ready">Connected to {answer}.</Notice>}
      {error && <Refusal error={error} />}
    </div>
  );
}

/** Holds a step's query, table and columns against its database. */
export function DatabaseCheck({ id }: { id: string }): ReactNode {
  const subject = useReach() + asText(useSetting([]).value);
  const { answer, error, waiting, start } = useOnDemand(subject, () => bridge.checkConnected(currentDraft()));
  const problems = answer?.problems.filter(({ step }) => step === id || step === null) ?? [];
  return (
    <div className="stack snug" role="group" aria-label="Check of names" ref={answer || error ? showWhole : undefined}>
      <div className="row">
        <button className="button" disabled={waiting} onClick={start}>
          <ListChecks /> Verify against the database
        </button>
      </div>
      {problems.map((problem, index) => (
        <ProblemNotice key={index} problem={problem} />
      ))}
      {answer && problems.length === 0 && (
        <Notice tone="ready">The check against the database found no problem.</Notice>
      )}
      {error && <Refusal error={error} />}
    </div>
  );
}

/** The settings that narrow the names of each kind. */
const NARROWED_BY: Record<string, string[]> = {
  "sql-schema": [],
  "sql-table": ["schema"],
  "sql-column": ["schema", "table"],
};

/** A schema, table or column, suggested from the database of the nearest `connection` above it. */
export function DatabaseNameEditor({ path, schema, label, required }: EditorProps): ReactNode {
  const setting = useSetting(path);
  const [step, parent] = [asObject(useSetting([]).value), asObject(useSetting(path.slice(0, -1)).value)];
  const holder = parent.has("connection") ? parent : step;
  const connection = asText(holder.get("connection"));
  const within = (NARROWED_BY[schema["x-editor"] ?? ""] ?? []).map((key) => asText(holder.get(key)));
  const question = JSON.stringify([useReach(), connection, within]);
  // Nothing is asked of the database until the box is used.
  const [isUsed, setUsed] = useState(false);
  const { answer = [], error } = useAnswer(
    isUsed && connection !== "" && within[1] !== "" ? question : null,
    () => bridge.databaseNames(currentDraft(), connection, within),
    TYPING_PAUSE_MS,
  );
  return (
    <div className="stack snug" onFocus={() => setUsed(true)}>
      <Suggesting
        label={label}
        value={asText(setting.value)}
        suggestions={answer}
        onChange={(text) => setting.type(text === "" && !required ? undefined : text)}
      />
      {error && (
        <p className="help">
          No suggestions: <Prose text={error} />
        </p>
      )}
    </div>
  );
}
