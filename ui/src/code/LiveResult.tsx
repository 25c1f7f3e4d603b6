import type { ReactNode } from "react";
import { editing } from "../bridge/editing";
import { useSteadyAnswer } from "../bridge/useSteadyAnswer";
import { CellView } from "../data/CellView";
import { asObject, asText, type Path } from "../document/json";
import { currentDraft } from "../document/store";
import { useSetting, useStepId, useSurroundings } from "../forms/scope";
import { flatten, literalOf } from "../preview/cells";
import { useChosenRecord } from "../preview/records";
import { DEBOUNCE_MS, usePreview } from "../preview/store";
import { problemsAt, useProblems } from "../problems/problems";
import { Prose } from "../widgets/surfaces";

const MOST_CHANGES = 12;

export function ResultLine({ of, children }: { of: string; children: ReactNode }): ReactNode {
  return (
    <div className="live-result">
      <span className="muted">{of} →</span>
      <span className="clip">{children}</span>
    </div>
  );
}

/** Keeps the room of a result that is yet to come, so that nothing below moves when it does. */
export const NO_RESULT = <div className="live-result" />;

function RecordResult({ path }: { path: Path }): ReactNode {
  const step = useStepId();
  const record = useChosenRecord(step, "input", { whole: true });
  const formula = asText(useSetting(path).value);
  const siblings = [...asObject(useSetting(path.slice(0, -1)).value)];
  const above =
    path.at(-2) === "set"
      ? siblings.slice(
          0,
          siblings.findIndex(([key]) => key === path.at(-1)),
        )
      : [];
  const earlier = above.map(([field, text]) => [field, asText(text)]);
  const around = useSurroundings();
  const isRefused = problemsAt(useProblems(), step, path).some(({ severity }) => severity === "error");
  const question = record && formula.trim() !== "" ? JSON.stringify([record, earlier, formula, around]) : null;
  const { answer, error } = useSteadyAnswer(
    question,
    async () => record && editing.tryFormula(currentDraft(), record, earlier, formula),
    DEBOUNCE_MS,
  );
  if (!record || (answer === undefined && (error === undefined || isRefused))) return NO_RESULT;
  return (
    <ResultLine of={`Record ${record.id}`}>
      {answer === undefined ? (
        <span className="muted" title={error}>
          <Prose text={error ?? ""} />
        </span>
      ) : (
        <CellView cell={answer} />
      )}
    </ResultLine>
  );
}

function GroupResult({ field }: { field: string }): ReactNode {
  const group = useChosenRecord(useStepId(), "output");
  const cell = flatten(group?.fields ?? []).find(([path]) => path === field)?.[1];
  if (cell === undefined) return NO_RESULT;
  return (
    <ResultLine of="A group in the sample">
      <CellView cell={cell} />
    </ResultLine>
  );
}

/** What the formula at `path` gives for the chosen record. */
export function FormulaResult({ path }: { path: Path }): ReactNode {
  const type = useSetting(["type"]).value;
  // A rule sees what other rules have set, so its row tells what happened.
  if (type === "rules") return null;
  return type === "aggregate" ? <GroupResult field={String(path.at(-1))} /> : <RecordResult path={path} />;
}

/** What the step changes in the chosen record. */
export function ScriptResult(): ReactNode {
  const step = useStepId();
  const [input, output] = [useChosenRecord(step, "input"), useChosenRecord(step, "output")];
  const hasRun = usePreview(({ preview }) => preview?.steps[step ?? ""] !== undefined);
  if (!input || !hasRun) return NO_RESULT;
  const title = `Record ${input.id}`;
  if (output?.id !== input.id || output.source !== input.source) {
    return <ResultLine of={title}>does not come out</ResultLine>;
  }
  const [before, after] = [new Map(flatten(input.fields)), new Map(flatten(output.fields))];
  const changed = [...after].filter(
    ([path, cell]) => !before.has(path) || literalOf(before.get(path) ?? null) !== literalOf(cell),
  );
  const removed = [...before.keys()].filter((path) => !after.has(path));
  return (
    <div className="script-result">
      <ResultLine of={title}>
        {changed.length + removed.length === 0 ? "unchanged" : `${changed.length} set, ${removed.length} removed`}
      </ResultLine>
      {changed.slice(0, MOST_CHANGES).map(([path, cell]) => (
        <div key={path} className="live-result">
          <code className="clip">{path}</code>
          <CellView cell={cell} />
        </div>
      ))}
    </div>
  );
}
