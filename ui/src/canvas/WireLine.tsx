import { BaseEdge, EdgeLabelRenderer, type EdgeProps, getBezierPath } from "@xyflow/react";
import { X } from "lucide-react";
import { memo, type ReactNode } from "react";
import { remove } from "../document/actions";
import { MAIN } from "../document/pipeline";
import { wireId } from "../document/wiring";
import { useStepper } from "../stepper/store";
import { IconButton } from "../widgets/controls";
import { useCanvas, type WireEdge } from "./store";

export const WireLine = memo(function WireLine(props: EdgeProps<WireEdge>): ReactNode {
  const { id, selected, data } = props;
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
      {selected && (
        <EdgeLabelRenderer>
          <div className="wire-remove nopan" style={{ transform: `translate(-50%, -50%) translate(${x}px, ${y}px)` }}>
            <IconButton icon={X} label="Remove this wire" onClick={() => remove([], [id])} />
          </div>
        </EdgeLabelRenderer>
      )}
    </>
  );
});
