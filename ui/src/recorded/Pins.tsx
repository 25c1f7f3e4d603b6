import { Pin, RefreshCw } from "lucide-react";
import { memo, type ReactNode } from "react";
import { openPort } from "../app/panel";
import { MAIN } from "../document/pipeline";
import { IconButton } from "../widgets/controls";
import { Notice } from "../widgets/surfaces";
import { counted } from "../widgets/words";
import { askAgain, moment, pin, unpin, useOrigins } from "./origins";

const useIsPinned = (step: string): boolean => useOrigins(({ pinned }) => pinned.some((own) => own.step === step));

/** Says, whatever step is selected, that the preview is not reading everything afresh. */
export const OriginsStatus = memo(function OriginsStatus(): ReactNode {
  const { answered, pinned } = useOrigins();
  const first = pinned[0];
  return (
    <div className="preview-origins">
      {first && (
        <button
          className="pinned"
          title={`Previews use a pinned sample of ${pinned.map(({ step }) => step).join(", ")}`}
          onClick={() => openPort(first.step, MAIN)}
        >
          <Pin />
          {pinned.length === 1 ? "Pinned sample" : `${pinned.length} pinned samples`}
        </button>
      )}
      {answered !== null && (
        <>
          <span className="muted clip" title="Typing does not ask a database or an API the same thing again.">
            Answers from {moment(answered)}
          </span>
          <IconButton icon={RefreshCw} label="Refresh the answers" onClick={() => void askAgain()} />
        </>
      )}
    </div>
  );
});

/** For a step on the canvas. */
export function PinMark({ step }: { step: string }): ReactNode {
  return useIsPinned(step) && <Pin className="pin-mark" role="img" aria-label="Previews use a pinned sample" />;
}

export function PinButton({ step }: { step: string }): ReactNode {
  const isPinned = useIsPinned(step);
  return (
    <IconButton
      className="icon-button pin-button"
      icon={Pin}
      label="Pin this sample"
      aria-pressed={isPinned}
      onClick={() => void (isPinned ? unpin(step) : pin(step))}
    />
  );
}

export function PinNotice({ step }: { step: string }): ReactNode {
  const own = useOrigins(({ pinned }) => pinned.find((it) => it.step === step));
  const trouble = useOrigins((origins) => origins.trouble);
  if (trouble !== null) {
    return (
      <Notice tone="warning">
        {trouble}{" "}
        <button className="link" onClick={() => void unpin(null)}>
          Discard them
        </button>
      </Notice>
    );
  }
  if (!own) return null;
  return (
    <Notice tone={own.is_outdated ? "warning" : "info"}>
      Previews use {counted(own.records, "record")} pinned at {moment(own.since)}
      {own.is_outdated && ", before this step’s settings changed"}. A run reads the source itself.{" "}
      <button className="link in-line" onClick={() => void unpin(step)}>
        Unpin
      </button>
    </Notice>
  );
}
