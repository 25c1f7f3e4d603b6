import { ReactFlowProvider } from "@xyflow/react";
import { type ReactNode, useState } from "react";
import { Canvas } from "../canvas/Canvas";
import { useDocument } from "../document/store";
import { Banners } from "../files/Banners";
import { DialogHost } from "../files/DialogHost";
import { Inspector } from "../inspector/Inspector";
import { useWide, WIDE_PIXELS } from "../inspector/wide";
import { Palette } from "../palette/Palette";
import { Boundary } from "../widgets/Boundary";
import { PickerHost } from "../widgets/Picker";
import { Splitter } from "../widgets/Splitter";
import { BottomPanel } from "./BottomPanel";
import { Toolbar } from "./Toolbar";

export function App(): ReactNode {
  const opened = useDocument((state) => state.opened);
  const [narrow, wide] = [useState(360), useState(WIDE_PIXELS)];
  const [inspectorWidth, setInspectorWidth] = useWide() ? wide : narrow;
  const [panelHeight, setPanelHeight] = useState(() => Math.round(window.innerHeight * 0.39));
  return (
    <div className="app">
      <Toolbar />
      <Banners />
      <main key={opened} style={{ gridTemplateColumns: `minmax(0, 1fr) 1px min(${inspectorWidth}px, 70%)` }}>
        <div className="workspace" style={{ gridTemplateRows: `minmax(0, 1fr) 1px min(${panelHeight}px, 80%)` }}>
          <div className="design-area">
            <ReactFlowProvider>
              <Palette />
              <Boundary>
                <Canvas />
              </Boundary>
            </ReactFlowProvider>
          </div>
          <Splitter label="Height of the data panel" edge="bottom" size={panelHeight} onResize={setPanelHeight} />
          <Boundary>
            <BottomPanel />
          </Boundary>
        </div>
        <Splitter label="Width of the settings" edge="right" size={inspectorWidth} onResize={setInspectorWidth} />
        <Boundary>
          <Inspector />
        </Boundary>
      </main>
      <DialogHost />
      <PickerHost />
    </div>
  );
}
