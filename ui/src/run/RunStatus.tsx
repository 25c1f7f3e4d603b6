import { CircleAlert, CircleCheck, CircleStop, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useRun } from "./store";

const UNFINISHED: [LucideIcon, string, string] = [TriangleAlert, "warning", "unfinished"];

const LOOKS: Record<string, typeof UNFINISHED> = {
  preparing: [LoaderCircle, "idle", "not started yet"],
  running: [LoaderCircle, "running", "under way"],
  cancelling: [LoaderCircle, "running", "stopping"],
  succeeded: [CircleCheck, "ready", "succeeded"],
  failed: [CircleAlert, "error", "failed"],
  cancelled: [CircleStop, "idle", "cancelled"],
  doomed: [CircleAlert, "error", "found that a run would stop"],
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

export function ReadingProgress(): ReactNode {
  const progress = useRun((state) => state.progress);
  if (!progress?.bytes_total) return null;
  return <progress aria-label="Share of the input read" value={progress.bytes_read} max={progress.bytes_total} />;
}
