import type { ReactNode } from "react";
import type { RunReport, RunSummary } from "../bridge/contract";
import { editsApplied } from "../document/pending";
import { useDocument } from "../document/store";
import { ask } from "../files/dialogs";
import { type Offer, offersAfter } from "./recovery";
import { isActive, startRun, useRun } from "./store";

async function accept({ title, help, recovery, asksFirst }: Offer): Promise<void> {
  await editsApplied();
  const question = {
    title: `${title}?`,
    message: `${help}\nThis runs in ${useDocument.getState().environment}.`,
    action: title,
  };
  if (!asksFirst || (await ask({ kind: "confirm", ...question })) === "confirm") startRun(false, recovery);
}

/** A button for each way to go on from the latest run. */
export function Offers({ report, summary }: { report: RunReport | null; summary: RunSummary | undefined }): ReactNode {
  const pipeline = useDocument((state) => state.pipeline);
  const busy = useRun(isActive);
  const offers = offersAfter(pipeline, report, summary);
  if (busy || offers.length === 0) return null;
  return (
    <div className="row offers" role="group" aria-label="Ways to go on">
      {offers.map((offer) => (
        <button
          key={offer.title}
          className={offer.asksFirst ? "button" : "button primary"}
          title={offer.help}
          onClick={() => void accept(offer)}
        >
          {offer.title}
        </button>
      ))}
    </div>
  );
}
