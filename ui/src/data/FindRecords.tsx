import { Inbox, ScanSearch } from "lucide-react";
import type { ReactNode } from "react";
import type { PortRef } from "../bridge/contract";
import { problemOf } from "../problems/problems";
import { recordsRead } from "../run/counts";
import { Hint, Prose } from "../widgets/surfaces";
import { counted, sentence } from "../widgets/words";
import { type Finding, findRecords, stopFinding } from "./finding";

function whyNone(finding: Finding | null): string {
  if (!finding)
    return "None of the sample comes this way. A search reads on and writes nothing, but any lookup on the way is made for each record.";
  const failure = finding.error ?? (finding.found?.failure && problemOf(finding.found.failure).message);
  if (failure) return `The search ended early. ${sentence(failure)}`;
  return `The search was stopped after ${counted(recordsRead(finding.progress), "record")}, with none found.`;
}

interface FindRecordsProps {
  ports: PortRef[];
  /** The sample is all that there is. */
  isWhole: boolean;
  finding: Finding | null;
}

/** Stands in for the records where the sample has none. */
export function FindRecords({ ports, isWhole, finding }: FindRecordsProps): ReactNode {
  if (isWhole || finding?.found?.has_read_all) {
    return (
      <Hint icon={Inbox} title="No records here">
        The whole input was read, and no record comes this way.
      </Hint>
    );
  }
  if (finding && !finding.found && finding.error === undefined) {
    const { bytes_read, bytes_total } = finding.progress ?? {};
    return (
      <div className="find-records" role="status">
        <Hint icon={ScanSearch} title="Looking for records that reach here">
          {counted(recordsRead(finding.progress), "record")} read so far
        </Hint>
        <progress aria-label="Input read" value={bytes_total ? bytes_read : undefined} max={bytes_total ?? 1} />
        <button key="button" className="button" onClick={stopFinding}>
          Stop looking
        </button>
      </div>
    );
  }
  return (
    <div className="find-records">
      <Hint icon={Inbox} title="No records here">
        <Prose text={whyNone(finding)} />
      </Hint>
      <button key="button" className="button" onClick={() => void findRecords(ports)}>
        <ScanSearch />
        Find records that reach here
      </button>
    </div>
  );
}
