import type { ReactNode } from "react";

/** A field's path. Where room is short, the records that it lies in give way before its own name does. */
export function FieldName({ path }: { path: string }): ReactNode {
  const dot = path.lastIndexOf(".");
  const isNested = dot > 0 && /^\.[^\s\d]/.test(path.slice(dot));
  return (
    <span className="field-name">
      {isNested && <span className="clip muted">{path.slice(0, dot)}</span>}
      <span className="clip">{isNested ? path.slice(dot) : path}</span>
    </span>
  );
}
