import { MiniMap, type Node, Panel } from "@xyflow/react";
import { Map as MapIcon, Maximize, Network, StickyNote, ZoomIn, ZoomOut } from "lucide-react";
import { memo, type ReactNode } from "react";
import { create } from "zustand";
import { stepsOf } from "../document/pipeline";
import { useDocument } from "../document/store";
import { IconButton } from "../widgets/controls";
import { addNote } from "./adding";
import { tidy } from "./selection";
import { notePointer, showEverything, zoomIn, zoomOut } from "./view";

/** Fewer steps fit in the canvas, where the map would only cover one. */
const LEAST_FOR_MAP = 12;

const useMapChoice = create<{ chosen: boolean | null }>(() => ({ chosen: null }));

const isLarge = ({ pipeline } = useDocument.getState()): boolean => stepsOf(pipeline).length >= LEAST_FOR_MAP;

export const toggleMinimap = (): void => useMapChoice.setState(({ chosen }) => ({ chosen: !(chosen ?? isLarge()) }));

const colourOf = ({ data }: Node): string => `var(--${String(data.family ?? "line-strong")})`;

function addInMiddle(): void {
  notePointer(undefined);
  addNote();
}

export const ViewControls = memo(function ViewControls(): ReactNode {
  const [chosen, large] = [useMapChoice((state) => state.chosen), useDocument(isLarge)];
  const hasMap = chosen ?? large;
  return (
    <>
      <Panel position="bottom-left" className="view-controls">
        <IconButton icon={ZoomOut} label="Zoom out" onClick={zoomOut} />
        <IconButton icon={ZoomIn} label="Zoom in" onClick={zoomIn} />
        <IconButton icon={Maximize} label="Show every step" onClick={showEverything} />
        <IconButton icon={Network} label="Arrange the steps" onClick={tidy} />
        <IconButton icon={StickyNote} label="Add a note" onClick={addInMiddle} />
        <IconButton icon={MapIcon} label={hasMap ? "Hide the minimap" : "Show the minimap"} onClick={toggleMinimap} />
      </Panel>
      {hasMap && <MiniMap width={150} height={90} nodeColor={colourOf} ariaLabel="Minimap" pannable zoomable />}
    </>
  );
});
