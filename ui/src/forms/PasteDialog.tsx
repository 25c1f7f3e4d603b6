import { type ReactNode, useState } from "react";
import { messageOf } from "../bridge/bridge";
import { Modal, Notice, Prose } from "../widgets/surfaces";

interface PasteDialogProps {
  title: string;
  help: string;
  label: string;
  example: string;
  action: string;
  /** What it rejects with is shown, and the text stays to be corrected. */
  onSubmit: (text: string) => Promise<void>;
  onClose: () => void;
}

/** Takes text that is read once and not kept. */
export function PasteDialog({ title, help, label, example, action, onSubmit, onClose }: PasteDialogProps): ReactNode {
  const [text, setText] = useState("");
  const [error, setError] = useState<string>();
  const [isBusy, setBusy] = useState(false);
  const submit = (): void => {
    setBusy(true);
    onSubmit(text).then(onClose, (cause: unknown) => {
      setError(messageOf(cause));
      setBusy(false);
    });
  };
  return (
    <Modal title={title} onClose={onClose}>
      <p className="muted">{help}</p>
      <textarea
        className="mono pasted"
        aria-label={label}
        placeholder={example}
        rows={11}
        spellCheck={false}
        value={text}
        onChange={(event) => {
          setText(event.target.value);
          setError(undefined);
        }}
      />
      {error && (
        <Notice tone="error">
          <Prose text={error} />
        </Notice>
      )}
      <footer>
        <button className="button" onClick={onClose}>
          Cancel
        </button>
        <button className="button primary" disabled={isBusy || text.trim() === ""} onClick={submit}>
          {action}
        </button>
      </footer>
    </Modal>
  );
}
