import { type ReactNode, useState } from "react";
import type { Export } from "../bridge/contract";
import { scrolledByKeys } from "../widgets/focus";
import { Notice, Prose } from "../widgets/surfaces";
import { counted } from "../widgets/words";

export function ExportFiles({ made: { files, notes } }: { made: Export }): ReactNode {
  const [chosen, choose] = useState<string>();
  const shown = files.find((file) => file.path === chosen) ?? files[0];
  if (!shown) return null;
  const isCut = shown.start !== null && new TextEncoder().encode(shown.start).length < shown.size;
  return (
    <>
      {notes.map((note) => (
        <Notice key={note} tone="info">
          <Prose text={note} />
        </Notice>
      ))}
      <div className="export-files">
        <nav className="scroll" aria-label="Files of the export">
          {files.map(({ path }) => (
            <button key={path} title={path} aria-current={path === shown.path} onClick={() => choose(path)}>
              {path}
            </button>
          ))}
        </nav>
        <pre key={shown.path} className="scroll" {...scrolledByKeys(`Text of ${shown.path}`)}>
          {shown.start ?? <span className="muted">This file is not text. It has {counted(shown.size, "byte")}.</span>}
          {isCut && <span className="muted">{`\n… The whole file has ${counted(shown.size, "byte")}.`}</span>}
        </pre>
      </div>
    </>
  );
}
