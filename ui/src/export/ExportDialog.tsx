import { type ReactNode, useState } from "react";
import { bridge, messageOf } from "../bridge/bridge";
import type { Draft, Export } from "../bridge/contract";
import { useAnswer } from "../bridge/useAnswer";
import { currentDraft, useDocument } from "../document/store";
import { Modal, Notice, Prose } from "../widgets/surfaces";
import { counted, sentence } from "../widgets/words";
import { optionsOf, useChoices } from "./choices";
import { ExportFiles } from "./ExportFiles";
import { ExportSettings, type Particulars } from "./ExportSettings";

const TYPING_PAUSE_MS = 150;

function Refusal({ text }: { text: string }): ReactNode {
  return text.split("\n").map((line, index) => (
    <Notice key={index} tone="error">
      <Prose text={sentence(line)} />
    </Notice>
  ));
}

export function ExportDialog({ name, close }: { name: string; close: () => void }): ReactNode {
  const [particulars, setParticulars] = useState<Particulars>({
    environment: useDocument.getState().environment,
    withTests: false,
    given: new Map(),
  });
  const options = optionsOf(useChoices(), particulars.withTests);
  const params = Object.fromEntries([...particulars.given].filter(([, value]) => value !== ""));
  const draft = (): Draft => ({ ...currentDraft(), name, environment: particulars.environment, params });
  const question = JSON.stringify([options, particulars.environment, params]);
  const { answer, error } = useAnswer(question, () => bridge.showExport(draft(), options), TYPING_PAUSE_MS);

  // The last answer stays on screen while the next is made, so that nothing flickers or loses the cursor.
  const [made, setMade] = useState<Export>();
  const [refusal, setRefusal] = useState<string>();
  if (answer && answer !== made) setMade(answer);
  if ((answer || error !== undefined) && error !== refusal) setRefusal(error);

  const [outcome, setOutcome] = useState<{ question: string; folder?: string; failure?: string }>();
  const [isWriting, setWriting] = useState(false);
  const { folder, failure } = outcome?.question === question ? outcome : {};
  const write = async (): Promise<void> => {
    setWriting(true);
    try {
      setOutcome({ question, folder: (await bridge.export(draft(), options)) ?? undefined });
    } catch (thrown) {
      setOutcome({ question, failure: messageOf(thrown) });
    }
    setWriting(false);
  };

  return (
    <Modal title="Export" onClose={close}>
      <div className="export">
        <ExportSettings
          particulars={particulars}
          change={(part) => setParticulars({ ...particulars, ...part })}
          made={made}
        />
        <div className="stack snug export-result" aria-busy={!answer && error === undefined}>
          {refusal !== undefined && <h3>It cannot be exported like this</h3>}
          {refusal !== undefined && <Refusal text={refusal} />}
          {refusal === undefined && (made ? <ExportFiles made={made} /> : <p className="muted">Checking it…</p>)}
        </div>
      </div>
      <footer>
        <div className="grow" role="status">
          {failure !== undefined && <Refusal text={failure} />}
          {folder !== undefined && (
            <Notice tone="ready">
              Written to <code>{folder}</code>. Hand over that folder.
            </Notice>
          )}
          {failure === undefined && folder === undefined && made && refusal === undefined && (
            <span className="help">
              {counted(made.files.length, "file")}, in a folder named <code>{made.folder}</code>
            </span>
          )}
        </div>
        <button className={folder === undefined ? "button" : "button primary"} onClick={close}>
          {folder === undefined ? "Cancel" : "Done"}
        </button>
        {folder === undefined && (
          <button className="button primary" disabled={!answer || isWriting} onClick={() => void write()}>
            Write the files…
          </button>
        )}
      </footer>
    </Modal>
  );
}
