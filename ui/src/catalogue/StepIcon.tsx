import {
  ArrowDownToLine,
  ArrowDownWideNarrow,
  ArrowRightLeft,
  Brackets,
  Calculator,
  CircleQuestionMark,
  CloudCog,
  CloudDownload,
  CloudSync,
  Code,
  Database,
  DatabaseSearch,
  DatabaseZap,
  GitCompareArrows,
  Waypoints,
  Columns3,
  CopyMinus,
  FileInput,
  FileOutput,
  FilePlus,
  Funnel,
  ListPlus,
  ListTree,
  type LucideIcon,
  Merge,
  ScanEye,
  Scale,
  ScrollText,
  Send,
  Sigma,
  Split,
  Table,
  TableColumnsSplit,
  TableRowsSplit,
} from "lucide-react";
import type { ReactNode } from "react";
import type { StepInfo } from "../bridge/contract";

const BY_NAME: Record<string, LucideIcon> = {
  "arrow-down-to-line": ArrowDownToLine,
  "arrow-down-wide-narrow": ArrowDownWideNarrow,
  "arrow-right-left": ArrowRightLeft,
  brackets: Brackets,
  calculator: Calculator,
  "cloud-cog": CloudCog,
  "cloud-download": CloudDownload,
  "cloud-sync": CloudSync,
  code: Code,
  "columns-3": Columns3,
  "copy-minus": CopyMinus,
  database: Database,
  "database-search": DatabaseSearch,
  "database-zap": DatabaseZap,
  "file-input": FileInput,
  "file-output": FileOutput,
  "file-plus": FilePlus,
  funnel: Funnel,
  "git-compare-arrows": GitCompareArrows,
  "list-plus": ListPlus,
  "list-tree": ListTree,
  merge: Merge,
  scale: Scale,
  "scan-eye": ScanEye,
  "scroll-text": ScrollText,
  send: Send,
  sigma: Sigma,
  split: Split,
  table: Table,
  "table-columns-split": TableColumnsSplit,
  "table-rows-split": TableRowsSplit,
  waypoints: Waypoints,
};

const BY_FAMILY: Record<StepInfo["family"], LucideIcon> = {
  source: FileInput,
  transform: ArrowRightLeft,
  logic: Scale,
  writer: Send,
};

export function StepIcon({ info }: { info: StepInfo | undefined }): ReactNode {
  const Icon = info ? (BY_NAME[info.icon] ?? BY_FAMILY[info.family]) : CircleQuestionMark;
  return (
    <span className="step-icon" data-family={info?.family}>
      <Icon />
    </span>
  );
}
