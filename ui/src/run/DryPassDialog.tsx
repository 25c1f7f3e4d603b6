import type { ReactNode } from "react";
import { useDocument } from "../document/store";
import type { Answer } from "../files/dialogs";
import { scrolledByKeys } from "../widgets/focus";
import { Modal } from "../widgets/surfaces";
import { counted } from "../widgets/words";
import { recordsRead } from "./counts";
import { Outlook } from "./Outlook";
import { ReadingProgress } from "./RunStatus";
import { useRun } from "./store";

function Reading(): ReactNode {
  const progress = useRun((state) => state.progress);
  return (
    <div className="stack snug" role="status">
      <p>Going through all of the input. Nothing is written or sent yet.</p>
      <div className="row">
        <ReadingProgress />
        <span className="muted">{counted(recordsRead(progress), "record")} so far</span>
      </div>
    </div>
  );
}

/** Shows what the run would do, once its dry pass has ended, and asks whether to start it. */
export function DryPassDialog({ answer }: { answer: (answer: Answer) => void }): ReactNode {
  const pass = useRun((state) => state.dryPass);
  const environment = useDocument((state) => state.environment);
  const isDoomed = pass !== null && (pass.report.failure !== null || pass.missing_secrets.length > 0);
  return (
    <Modal title={`Run in ${environment}?`} onClose={() => answer("cancel")}>
      <div className="scroll dry-pass" {...(pass && scrolledByKeys("What the run would do"))}>
        {pass ? <Outlook pass={pass} /> : <Reading />}
      </div>
      <footer>
        <span className="help grow">
          {environment === "Production"
            ? "Every run in Production is shown like this first."
            : "No earlier run has written to these places in this way."}
        </span>
        <button className="button" autoFocus onClick={() => answer("cancel")}>
          Cancel
        </button>
        <button
          className={isDoomed ? "button danger" : "button primary"}
          disabled={!pass}
          onClick={() => answer("confirm")}
        >
          {isDoomed ? "Run anyway" : "Run now"}
        </button>
      </footer>
    </Modal>
  );
}
