import { BaseEdge, EdgeLabelRenderer, type EdgeProps, getBezierPath } from "@xyflow/react";
import { X } from "lucide-react";
import { memo, type ReactNode } from "react";
import { remove } from "../document/actions";
import { MAIN } from "../document/pipeline";
import { type Wire, wireId } from "../document/wiring";
import { useRun } from "../run/store";
import { useStepper } from "../stepper/store";
import { IconButton } from "../widgets/controls";
import { Count } from "./Count";
import { rateAt } from "./rates";
import { useCanvas, type WireEdge } from "./store";

const LEVEL_PIXELS = 16;
const ROUGHLY = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 2 });

function Rate({ wire }: { wire: Wire }): ReactNode {
  const rate = useRun((state) => rateAt(state, wire));
  return rate !== undefined && <span className="wire-rate">{ROUGHLY.format(rate)}/s</span>;
}

export const WireLine = memo(function WireLine(props: EdgeProps<WireEdge>): ReactNode {
  const { id, selected, data, sourceY, targetY } = props;
  const slope = Math.abs(targetY - sourceY) < LEVEL_PIXELS ? "level" : targetY < sourceY ? "up" : "down";
  const [path, x, y] = getBezierPath(props);
  const isDropTarget = useCanvas((state) => state.dropWire === id);
  const onJourney = useStepper(({ journey }) => journey?.some(({ via }) => via.some((wire) => wireId(wire) === id)));
  const classes = [
    selected || isDropTarget || onJourney ? "lit" : "",
    data?.wire.port === MAIN ? "" : "side",
    data?.wire.side ? "looked-up" : "",
  ];
  return (
    <>
      <BaseEdge path={path} className={classes.join(" ")} interactionWidth={28} />
      <EdgeLabelRenderer>
        <div
          className="wire-label"
          data-selected={selected}
          data-slope={slope}
          style={{ left: Math.round(x), top: Math.round(y) }}
        >
          {data && <Count id={data.wire.step} port={data.wire.port} className="wire-count" isTabStop={false} />}
          {data && <Rate wire={data.wire} />}
          {selected && (
            <div className="wire-remove nopan">
              <IconButton icon={X} label="Remove this wire" onClick={() => remove([], [id])} />
            </div>
          )}
        </div>
      </EdgeLabelRenderer>
    </>
  );
});
