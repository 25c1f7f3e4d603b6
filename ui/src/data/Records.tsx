import { X } from "lucide-react";
import { memo, type ReactNode, useCallback, useState } from "react";
import type { Column, PortRef, Quality, Reply, Selection } from "../bridge/contract";
import { useLatest, useReply } from "../preview/replies";
import { usePreview } from "../preview/store";
import { Notice } from "../widgets/surfaces";
import { capitalised, counted, formatCount } from "../widgets/words";
import { QUALITY_WORDS, titleOf } from "./columns";
import { useFinding } from "./finding";
import { FindRecords } from "./FindRecords";
import { Grid } from "./Grid";
import { Raw, Tree } from "./RecordLists";
import { SampleBadge } from "./SampleBadge";
import { useData } from "./store";

const NO_COLUMNS: Column[] = [];

function describe(table: Extract<Reply, { kind: "columns" }>, matching: number | null, areFailed: boolean): string {
  const records =
    (table.kept < table.total ? `the first ${formatCount(table.kept)} of ` : "") + counted(table.total, "record");
  const columns = (table.has_more_columns ? "the first " : "") + counted(table.columns.length, "column");
  if (matching === null) return `${records} · ${columns}`;
  return `${areFailed ? counted(matching, "failed record") : `${formatCount(matching)} of ${records}`} · ${columns}`;
}

interface RecordsProps {
  ports: PortRef[];
  /** The step whose input they are, if they are shown as that. */
  into: string | null;
}

/** The records that leave by some ports, in the form that is chosen, over a line that says which they are. */
export const Records = memo(function Records({ ports, into }: RecordsProps): ReactNode {
  const form = useData((state) => state.form);
  const search = useData((state) => state.search);
  const isWhole = usePreview(({ preview }) => ports.every(({ step }) => preview?.steps[step]?.is_whole));
  const finding = useFinding(ports);
  const found = finding?.found?.count ? finding.serial : null;
  const [wanted, setWanted] = useState<[string, Quality] | null>(null);
  const onFilter = useCallback((path: string, quality: Quality) => {
    setWanted((old) => (old?.[0] === path && old[1] === quality ? null : [path, quality]));
  }, []);

  const table = useLatest(useReply({ kind: "columns", ports }, found));
  const judged = table?.columns.find(({ path }) => path === wanted?.[0]);
  const selection: Selection = { ports, search: search || undefined, quality: (judged && wanted) ?? undefined };
  const isNarrowed = Boolean(selection.search ?? selection.quality);
  const counting = useLatest(useReply(isNarrowed ? { kind: "raw", selection, rows: [0, 0] } : null, found));
  if (table?.total === 0) return <FindRecords ports={ports} isWhole={isWhole} finding={finding} />;

  const [scope, count] = [{ selection, found, into }, counting?.matching ?? table?.kept ?? 0];
  const isAll = found === null ? isWhole : finding?.found?.has_read_all;
  return (
    <>
      {found !== null && (
        <Notice tone="info">These were found by reading past the sample. Click a record’s number to follow it.</Notice>
      )}
      {form === "table" && (
        <Grid scope={scope} columns={table?.columns ?? NO_COLUMNS} count={count} onFilter={onFilter} />
      )}
      {form === "tree" && <Tree scope={scope} count={count} />}
      {form === "raw" && <Raw scope={scope} count={count} />}
      <footer className="records-status" role="status">
        {table && (
          <>
            <SampleBadge isAll={isAll && table.kept === table.total} />
            <span className="clip muted figures">
              {capitalised(describe(table, isNarrowed ? count : null, selection.quality?.[1] === "error"))}
            </span>
          </>
        )}
        {judged && wanted && (
          <button className="filter-chip" title="Show all again" onClick={() => setWanted(null)}>
            <span className="clip">
              {titleOf(judged)}: {QUALITY_WORDS[wanted[1]]}
            </span>
            <X aria-label="Show all again" />
          </button>
        )}
      </footer>
    </>
  );
});
