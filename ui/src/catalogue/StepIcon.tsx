import {
  ArrowRightLeft,
  Calculator,
  CircleQuestionMark,
  Code,
  Columns3,
  FileInput,
  FileOutput,
  Funnel,
  type LucideIcon,
  Scale,
  Send,
  Table,
} from "lucide-react";
import type { ReactNode } from "react";
import type { StepInfo } from "../bridge/contract";

const BY_NAME: Record<string, LucideIcon> = {
  "arrow-right-left": ArrowRightLeft,
  calculator: Calculator,
  code: Code,
  "columns-3": Columns3,
  "file-input": FileInput,
  "file-output": FileOutput,
  funnel: Funnel,
  scale: Scale,
  send: Send,
  table: Table,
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
