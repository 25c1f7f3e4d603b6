import { ADDING, EDITING, FINDING, hasSteps, VIEWING, WIRING } from "../canvas/commands";
import { useCanvas, useNodes } from "../canvas/store";
import { redo, undo, useDocument } from "../document/store";
import {
  exportForRunner,
  exportToGraphChain,
  importFromGraphChain,
  open,
  quit,
  save,
  saveAs,
  startNew,
} from "../files/actions";
import { reviewHosts } from "../files/trust";
import { usePreview } from "../preview/store";
import { CHECKING } from "../recorded/commands";
import { beginRun } from "../run/begin";
import { cancelRun, isActive, startRun, useRun } from "../run/store";
import type { Menus } from "./command";
import { chooseCommand } from "./commandPalette";
import { focusNextPanel, hasProblems, revealNextProblem } from "./focus";
import { showTab } from "./panel";
import { toggleTheme } from "./theme";

const isRunning = (): boolean => isActive(useRun.getState());
const canRun = (): boolean => hasSteps() && !isRunning();

/** The stores that `enabled` may read. A change in one refreshes the menus. */
export const WATCHED: { subscribe: (listener: () => void) => () => void }[] = [
  useDocument,
  useNodes,
  useCanvas,
  usePreview,
  useRun,
];

/** Every command. The native menus, the shortcuts and the command palette are all made from this table. */
export const COMMANDS: Menus = {
  File: [
    {
      new: { label: "New", keys: ["Mod+N"], run: startNew },
      open: { label: "Open…", keys: ["Mod+O"], run: open },
    },
    {
      save: { label: "Save", keys: ["Mod+S"], run: save },
      "save-as": { label: "Save as…", keys: ["Mod+Shift+S"], run: saveAs },
      export: { label: "Export…", keys: ["Mod+Shift+E"], enabled: hasSteps, run: exportForRunner },
    },
    {
      "import-graphchain": { label: "Import from GraphChain or Sesam…", keys: ["Mod+I"], run: importFromGraphChain },
      "export-graphchain": {
        label: "Export to GraphChain…",
        keys: ["Mod+Shift+G"],
        enabled: hasSteps,
        run: exportToGraphChain,
      },
    },
    { hosts: { label: "Review hosts…", keys: ["Mod+Shift+A"], run: reviewHosts } },
    { quit: { label: "Quit Pipewright", keys: ["Mod+Q"], run: quit } },
  ],
  Edit: [
    {
      undo: { label: "Undo", keys: ["Mod+Z"], enabled: () => useDocument.getState().past.length > 0, run: undo },
      redo: {
        label: "Redo",
        keys: ["Mod+Shift+Z", "Mod+Y"],
        enabled: () => useDocument.getState().future.length > 0,
        run: redo,
      },
    },
    EDITING,
  ],
  Steps: [ADDING, WIRING, FINDING],
  View: [
    {
      commands: { label: "Find a command…", keys: ["Mod+K"], run: () => chooseCommand(COMMANDS) },
      "next-problem": { label: "Go to the next problem", keys: ["F8"], enabled: hasProblems, run: revealNextProblem },
      "next-panel": { label: "Go to the next panel", keys: ["F6"], run: () => focusNextPanel(1) },
      "last-panel": { label: "Go to the panel before", keys: ["Shift+F6"], run: () => focusNextPanel(-1) },
    },
    VIEWING,
    { theme: { label: "Switch between light and dark", run: toggleTheme } },
  ],
  Run: [
    {
      run: { label: "Run", keys: ["Mod+R"], enabled: canRun, run: beginRun },
      "dry-run": { label: "Dry run", keys: ["Mod+Shift+R"], enabled: canRun, run: () => startRun(true) },
      "cancel-run": { label: "Cancel the run", keys: ["Mod+."], enabled: isRunning, run: cancelRun },
    },
    CHECKING,
    { history: { label: "History", keys: ["Mod+Shift+H"], run: () => showTab("history") } },
  ],
};
