import { type ReactNode, useState } from "react";
import type { SampleRow } from "../bridge/contract";
import { usePorts } from "../preview/ports";
import { useSampleRows } from "../preview/records";
import { useReply } from "../preview/replies";
import { Modal, Notice } from "../widgets/surfaces";
import { Comparison } from "./Comparison";
import { isConflict } from "./compared";

const MOST_SEARCHED_ROWS = 50;
const MOST_LISTED = 8;

function Whole({ step, row: { source, id } }: { step: string; row: SampleRow }): ReactNode {
  const selection = { ports: usePorts(step, "output"), record: { source, id } };
  const row = useReply({ kind: "records", selection, rows: [0, 1], whole: true })?.rows[0];
  return <div className="sample-conflict">{row && <Comparison row={row.fields} />}</div>;
}

/** The records of the preview that someone else has changed, each with a way to see how. */
export function SampleConflicts({ step }: { step: string }): ReactNode {
  const conflicts = useSampleRows(step, "output", MOST_SEARCHED_ROWS).filter(({ fields }) => isConflict(fields));
  const [shown, setShown] = useState<SampleRow | null>(null);
  if (conflicts.length === 0) return null;
  return (
    <Notice tone="warning">
      <p>These have changed in the API, and would not be written:</p>
      <div className="row wrap">
        {conflicts.slice(0, MOST_LISTED).map((row, index) => (
          <button key={index} className="link" onClick={() => setShown(row)}>
            Compare record {row.id}
          </button>
        ))}
        {conflicts.length > MOST_LISTED && <span className="muted">and more</span>}
      </div>
      {shown && (
        <Modal title={`Conflict in record ${shown.id}`} onClose={() => setShown(null)}>
          <Whole step={step} row={shown} />
          <footer>
            <button className="button" onClick={() => setShown(null)}>
              Close
            </button>
          </footer>
        </Modal>
      )}
    </Notice>
  );
}
