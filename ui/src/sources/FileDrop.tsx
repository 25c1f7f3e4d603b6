import { getCurrentWebview } from "@tauri-apps/api/webview";
import { FileInput } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { middleOfCanvas, placeUnder } from "../canvas/view";
import type { Point } from "../document/layout";
import { attempt } from "../files/dialogs";
import { addSource } from "./suggestions";

const MOST_FILES = 20;

/** A file that is let go beside the canvas lands in its middle. */
function ontoCanvas(pointer: Point): Point {
  return document.elementFromPoint(pointer.x, pointer.y)?.closest(".canvas") ? pointer : middleOfCanvas();
}

/** Makes a source of each file that is dropped on the window. */
export function FileDrop(): ReactNode {
  const [words, setWords] = useState<string>();
  useEffect(() => {
    const read = async (files: string[], pointer: Point): Promise<boolean> => {
      if (files.length > MOST_FILES) {
        throw new Error(
          `Drop at most ${MOST_FILES} at once. One source can read many, with a path such as \`exports/*.csv\`.`,
        );
      }
      const place = placeUnder(ontoCanvas(pointer));
      setWords("Reading…");
      await Promise.all(files.map((file) => addSource(file, place)));
      return true;
    };
    const listening = getCurrentWebview().onDragDropEvent(({ payload }) => {
      if (payload.type === "leave" || document.querySelector("dialog")) return setWords(undefined);
      if (payload.type !== "drop") return setWords("Drop the file to read it");
      const pointer = payload.position.toLogical(window.devicePixelRatio);
      void attempt("The files were not added", () => read(payload.paths, pointer).finally(() => setWords(undefined)));
    });
    return () => void listening.then((stop) => stop());
  }, []);
  return (
    words && (
      <div className="drop-zone" role="status">
        <FileInput /> {words}
      </div>
    )
  );
}
