import type { ReactNode } from "react";
import { ExportDialog } from "../export/ExportDialog";
import { ComparisonDialog } from "../recorded/ComparisonDialog";
import { SaveTestDialog } from "../recorded/SaveTestDialog";
import { DryPassDialog } from "../run/DryPassDialog";
import { Modal, Prose } from "../widgets/surfaces";
import { sentence } from "../widgets/words";
import { type Answer, type Dialog, useDialog } from "./dialogs";
import { Hosts } from "./Hosts";

interface Content {
  title: string;
  body: ReactNode;
  /** The last one is the main one. */
  buttons: [Answer, string][];
}

const paragraphs = (message: string): ReactNode =>
  message.split("\n").map((line, index) => (
    <p key={index}>
      <Prose text={sentence(line)} />
    </p>
  ));

function contentOf(dialog: Exclude<Dialog, { kind: "save-test" | "comparison" | "dry-pass" | "export" }>): Content {
  switch (dialog.kind) {
    case "unsaved":
      return {
        title: "Save your changes?",
        body: <p>This pipeline has changes that are not in its file.</p>,
        buttons: [
          ["cancel", "Cancel"],
          ["discard", "Discard changes"],
          ["save", "Save"],
        ],
      };
    case "running":
      return {
        title: "Stop the run?",
        body: <p>A run is under way. Requests that it has sent stay sent.</p>,
        buttons: [
          ["cancel", "Keep running"],
          ["stop", "Stop the run"],
        ],
      };
    case "hosts": {
      const isAsking = dialog.reaches.some((reach) => !reach.is_allowed);
      return {
        title: isAsking ? "Allow these connections?" : "Hosts and secrets",
        body: <Hosts reaches={dialog.reaches} />,
        buttons: isAsking
          ? [
              ["cancel", "Not now"],
              ["confirm", "Allow"],
            ]
          : [["cancel", "Close"]],
      };
    }
    case "conflict":
      return {
        title: "The file has changed",
        body: paragraphs(`\`${dialog.name}\` changed on disk since it was opened. Saving over it loses that change.`),
        buttons: [
          ["cancel", "Cancel"],
          ["confirm", "Save over it"],
          ["save", "Save as…"],
        ],
      };
    case "message":
      return { title: dialog.title, body: paragraphs(dialog.message), buttons: [["cancel", "Close"]] };
    case "confirm":
      return {
        title: dialog.title,
        body: paragraphs(dialog.message),
        buttons: [
          ["cancel", "Cancel"],
          ["confirm", dialog.action],
        ],
      };
  }
}

export function DialogHost(): ReactNode {
  const shown = useDialog((state) => state.shown);
  if (!shown) return null;
  if (shown.kind === "dry-pass") return <DryPassDialog answer={shown.answer} />;
  if (shown.kind === "save-test") return <SaveTestDialog close={() => shown.answer("cancel")} />;
  if (shown.kind === "comparison") return <ComparisonDialog close={() => shown.answer("cancel")} />;
  if (shown.kind === "export") return <ExportDialog name={shown.name} close={() => shown.answer("cancel")} />;
  const { title, body, buttons } = contentOf(shown);
  return (
    <Modal key={title} title={title} onClose={() => shown.answer("cancel")}>
      {body}
      <footer>
        {buttons.map(([answer, text], index) => (
          <button
            key={answer}
            className={index === buttons.length - 1 ? "button primary" : "button"}
            onClick={() => shown.answer(answer)}
          >
            {text}
          </button>
        ))}
      </footer>
    </Modal>
  );
}
