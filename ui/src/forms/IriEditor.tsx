import type { ReactNode } from "react";
import { editing } from "../bridge/editing";
import { useSteadyAnswer } from "../bridge/useSteadyAnswer";
import { CodeEditor } from "../code/LazyCodeEditor";
import { NO_RESULT, ResultLine } from "../code/LiveResult";
import { asText } from "../document/json";
import { currentDraft } from "../document/store";
import { useChosenRecord } from "../preview/records";
import { DEBOUNCE_MS } from "../preview/store";
import { type EditorProps, useSetting, useStepId, useSurroundings } from "./scope";

/** An IRI with `{{fields}}`, over what it becomes for the chosen record. */
export function IriEditor({ path, label, required }: EditorProps): ReactNode {
  const step = useStepId() ?? "";
  const record = useChosenRecord(step, "input", { whole: true });
  const [iri, prefixes] = [asText(useSetting(path).value), asText(useSetting(["prefixes"]).value)];
  const around = useSurroundings();
  const { answer: iris } = useSteadyAnswer(
    record && iri !== "" ? JSON.stringify([record, iri, prefixes, around]) : null,
    async () => record && editing.tryIri(currentDraft(), step, record, iri),
    DEBOUNCE_MS,
  );
  return (
    <div>
      <CodeEditor {...{ path, label, required }} language="template" />
      {record && iris ? (
        <ResultLine of={`Record ${record.id}`}>
          <span title={iris.join("\n")}>{iris.join(", ") || "none, as a field has no value"}</span>
        </ResultLine>
      ) : (
        iri !== "" && NO_RESULT
      )}
    </div>
  );
}
