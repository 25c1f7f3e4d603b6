import { type ReactNode, useEffect, useRef, useState } from "react";
import { messageOf } from "../../bridge/bridge";
import type { Draft } from "../../bridge/contract";
import { editing, type GivenRecord, type SentOne } from "../../bridge/editing";
import { useAnswer } from "../../bridge/useAnswer";
import { RequestView } from "../../data/Requests";
import { scrolledByKeys } from "../../widgets/focus";
import { Modal, Notice, Prose } from "../../widgets/surfaces";
import { clipped, sentence } from "../../widgets/words";
import { noteAnswer } from "./answers";

const SHOWN_RESPONSE = 20_000;

/** Fixed when the dialog opens, so that what is sent is what was shown. */
export interface Offered {
  draft: Draft;
  step: string;
  record: GivenRecord;
}

function Outcome({ sent: { failure, status, response } }: { sent: SentOne }): ReactNode {
  return (
    <div className="stack snug" role="status">
      <Notice tone={failure === null ? "ready" : "error"}>
        <Prose
          text={failure === null ? `Sent. The API answered ${status ?? "without a status"}.` : sentence(failure)}
        />
      </Notice>
      {response !== null && (
        <>
          <h3>Response</h3>
          <pre className="excerpt" {...scrolledByKeys("Body of the response")}>
            {clipped(response, SHOWN_RESPONSE)}
          </pre>
        </>
      )}
    </div>
  );
}

export function SendOne({
  offered: { draft, step, record },
  onClose,
}: {
  offered: Offered;
  onClose: () => void;
}): ReactNode {
  const { answer: request, error } = useAnswer("once", () => editing.showRequest(draft, step, record));
  const [sent, setSent] = useState<SentOne | "waiting">();
  const sending = useRef<AbortController>(null);
  useEffect(() => () => sending.current?.abort(), []);
  const noteSent = (outcome: SentOne): void => {
    setSent(outcome);
    if (outcome.status !== null && outcome.response !== null) noteAnswer(step, outcome.response);
  };
  const send = (): void => {
    if (sending.current) return;
    sending.current = new AbortController();
    setSent("waiting");
    editing
      .sendOne(draft, step, record, sending.current.signal)
      .then(noteSent, (cause: unknown) => setSent({ failure: messageOf(cause), status: null, response: null }));
  };
  const host = /^\w+:\/\/([^/?]+)/.exec(request?.url ?? "")?.[1];
  return (
    <Modal title={`Send record ${record.id}`} onClose={onClose}>
      <div className="send-one stack">
        {error && <Notice tone="error">{sentence(error)}</Notice>}
        {request && sent === undefined && (
          <Notice tone="warning">
            This really sends the request to <strong>{host}</strong>, in <strong>{draft.environment}</strong>. Nothing
            else is written, and a later run sends this record again.
          </Notice>
        )}
        {request && (
          <div className="excerpt">
            <RequestView request={request} />
          </div>
        )}
        {sent === "waiting" ? (
          <p className="muted">Waiting for {host}… The request may have arrived already.</p>
        ) : (
          sent && <Outcome sent={sent} />
        )}
      </div>
      <footer>
        <button className="button" onClick={onClose}>
          {sent === undefined ? "Cancel" : sent === "waiting" ? "Stop waiting" : "Close"}
        </button>
        {request && sent === undefined && (
          <button className="button primary" onClick={send}>
            Send to {host}
          </button>
        )}
      </footer>
    </Modal>
  );
}
