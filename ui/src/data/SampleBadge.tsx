import type { ReactNode } from "react";

export function SampleBadge({ isAll }: { isAll: boolean | undefined }): ReactNode {
  return (
    <span className="badge" data-tone={isAll ? "ready" : "info"}>
      {isAll ? "All records" : "Sample"}
    </span>
  );
}
