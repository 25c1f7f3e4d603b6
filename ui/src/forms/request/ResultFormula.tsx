import { ClipboardPaste } from "lucide-react";
import { Fragment, type ReactNode, useState } from "react";
import { editing } from "../../bridge/editing";
import { useSteadyAnswer } from "../../bridge/useSteadyAnswer";
import { CodeEditor } from "../../code/LazyCodeEditor";
import { NO_RESULT, ResultLine } from "../../code/LiveResult";
import { CellView } from "../../data/CellView";
import { asText } from "../../document/json";
import { currentDraft } from "../../document/store";
import { DEBOUNCE_MS } from "../../preview/store";
import { Notice, Prose } from "../../widgets/surfaces";
import { counted } from "../../widgets/words";
import { PasteDialog } from "../PasteDialog";
import { type EditorProps, useSetting, useStepId, useSurroundings } from "../scope";
import { noteAnswer, useSampleAnswer } from "./answers";

function SampleAnswer({ status }: { status: string }): ReactNode {
  const step = useStepId();
  const [isOpen, setOpen] = useState(false);
  const take = async (answer: string): Promise<void> => {
    await editing.tryResults(currentDraft(), answer, "", "");
    noteAnswer(step, answer);
  };
  return (
    <>
      <button className="add-button" onClick={() => setOpen(true)}>
        <ClipboardPaste /> Paste an answer to try it on
      </button>
      {status && <p className="help">{status}</p>}
      {isOpen && (
        <PasteDialog
          title="Paste an answer of the API"
          help="The formulas are tried on its results, and offer their fields. The sample is not saved."
          label="Sample of the answer"
          example={'{"items": [{"status": 201}, {"status": 422, "error": {"message": "Unknown part"}}]}'}
          action="Try it"
          onSubmit={take}
          onClose={() => setOpen(false)}
        />
      )}
    </>
  );
}

/** A formula of `results`. It reads the API's answer and not the record, so it is tried on a sample of that. */
export function ResultFormula({ path, label, required }: EditorProps): ReactNode {
  const sample = useSampleAnswer(useStepId());
  const formula = asText(useSetting(path).value);
  const select = asText(useSetting([...path.slice(0, -1), "select"]).value);
  const around = useSurroundings();
  const { answer: tried, error } = useSteadyAnswer(
    sample === undefined ? null : JSON.stringify([sample, select, formula, around]),
    () => editing.tryResults(currentDraft(), sample ?? "", select, formula),
    DEBOUNCE_MS,
  );
  return (
    <>
      <div>
        <CodeEditor {...{ path, label, required }} language="formula" fields={tried?.fields ?? []} />
        {tried?.values.length ? (
          <ResultLine of={counted(tried.total, "result")}>
            {tried.values.map((value, place) => (
              <Fragment key={place}>
                {place > 0 && ", "}
                <CellView cell={value} />
              </Fragment>
            ))}
          </ResultLine>
        ) : (
          tried && formula !== "" && NO_RESULT
        )}
      </div>
      {tried?.problem && (
        <Notice tone="warning">
          <Prose text={tried.problem} />
        </Notice>
      )}
      {path.at(-1) === "failed" && <SampleAnswer status={error ?? ""} />}
    </>
  );
}
