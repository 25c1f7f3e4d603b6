import type { ReactNode } from "react";
import { openPort } from "../app/panel";
import { MAIN } from "../document/pipeline";
import { usePreview } from "../preview/store";
import { deliveredBy } from "../run/counts";
import { openRunCount } from "../run/openCount";
import { countsOnCanvas, useRun } from "../run/store";
import { counted, shortCount } from "../widgets/words";

interface CountProps {
  id: string;
  /** Without one, the records that a writer delivered. */
  port: string | null;
  className: string;
  /** Only the selected step's are, or Tab would visit every number on the canvas. */
  isTabStop: boolean;
}

/** A number that opens its records. It listens to that number alone, so a tick of a run repaints nothing else. */
export function Count({ id, port, className, isTabStop }: CountProps): ReactNode {
  const ofSample = usePreview(({ preview }) => {
    const sampled = preview?.steps[id];
    return sampled && (port === null ? deliveredBy(sampled.counts) : (sampled.ports[port]?.total ?? 0));
  });
  const ofRun = useRun((state) => {
    const counts = countsOnCanvas(state, id);
    return counts && (port === null ? deliveredBy(counts) : (counts.outputs[port] ?? 0));
  });
  const [count, from] = ofRun === undefined ? [ofSample, "sample"] : [ofRun, "run"];
  if (count === undefined) return null;
  const words = `${counted(count, "record")} in the ${from}`;
  return (
    <button
      className={`${className} nodrag nopan`}
      data-from={from}
      title={words}
      aria-label={`Show the records${port === null || port === MAIN ? "" : ` at ${port}`}: ${words}`}
      tabIndex={isTabStop ? 0 : -1}
      onClick={() => openRunCount(id, port) || openPort(id, port ?? MAIN)}
    >
      {shortCount(count)}
    </button>
  );
}
