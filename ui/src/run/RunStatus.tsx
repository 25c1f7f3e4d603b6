import { CircleAlert, CircleCheck, CircleStop, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

const UNFINISHED: [LucideIcon, string, string] = [TriangleAlert, "warning", "unfinished"];

const LOOKS: Record<string, typeof UNFINISHED> = {
  running: [LoaderCircle, "running", "under way"],
  cancelling: [LoaderCircle, "running", "stopping"],
  succeeded: [CircleCheck, "ready", "succeeded"],
  failed: [CircleAlert, "error", "failed"],
  cancelled: [CircleStop, "idle", "cancelled"],
  refused: [CircleAlert, "error", "not started"],
};

export function RunStatus({ subject, status }: { subject: string; status: string }): ReactNode {
  const [Icon, tone, words] = LOOKS[status] ?? UNFINISHED;
  return (
    <strong className="step-status run-result" data-tone={tone} role="status">
      <Icon />
      {`${subject} ${words}`}
    </strong>
  );
}
