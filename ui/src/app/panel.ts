import { create } from "zustand";
import { select } from "../document/store";
import type { Outlet } from "../document/wiring";

export type PanelTab = "data" | "record" | "problems" | "run" | "history" | "tests";

interface PanelState {
  tab: PanelTab;
  /** The port last chosen. It applies only while its step is the selected one. */
  outlet: Outlet | null;
}

export const usePanel = create<PanelState>(() => ({ tab: "data", outlet: null }));

export const showTab = (tab: PanelTab): void => usePanel.setState({ tab });

/** Selects a step and shows the records of one of its ports. */
export function openPort(step: string, port: string): void {
  select([step]);
  usePanel.setState({ tab: "data", outlet: { step, port } });
}
