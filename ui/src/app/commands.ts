import { listen } from "@tauri-apps/api/event";
import { getCurrentWindow } from "@tauri-apps/api/window";
import { fileNameOf, isUnsaved, redo, undo, useDocument } from "../document/store";
import {
  exportForRunner,
  exportToGraphChain,
  importFromGraphChain,
  mayLeave,
  open,
  save,
  saveAs,
  startNew,
} from "../files/actions";
import { useDialog } from "../files/dialogs";
import { cancelRun, startRun } from "../run/store";
import { showTab } from "./panel";
import { toggleTheme } from "./theme";

async function quit(): Promise<void> {
  if (await mayLeave()) await getCurrentWindow().destroy();
}

/** The names are the ids of the items in the native menu. */
const COMMANDS = {
  new: startNew,
  open,
  save,
  "save-as": saveAs,
  export: exportForRunner,
  "import-graphchain": importFromGraphChain,
  "export-graphchain": exportToGraphChain,
  quit,
  undo,
  redo,
  run: () => startRun(false),
  "dry-run": () => startRun(true),
  "cancel-run": cancelRun,
  history: () => showTab("history"),
  theme: toggleTheme,
};

export type Command = keyof typeof COMMANDS;

/** With Ctrl or Cmd. Platforms differ in whether the menu or the page sees a key first, so both know them. */
const SHORTCUTS: Record<string, Command> = {
  n: "new",
  o: "open",
  s: "save",
  "shift+s": "save-as",
  "shift+e": "export",
  i: "import-graphchain",
  "shift+g": "export-graphchain",
  "shift+h": "history",
  z: "undo",
  "shift+z": "redo",
  y: "redo",
  r: "run",
  "shift+r": "dry-run",
  ".": "cancel-run",
};

const waiting = new Set<Command>();

export async function perform(command: Command): Promise<void> {
  if (useDialog.getState().shown || waiting.has(command)) return;
  // A name that is still being typed is applied when its box loses focus, and must be in what is saved or run.
  const typing = document.activeElement;
  if (typing instanceof HTMLElement && typing.closest(".name-input")) typing.blur();
  waiting.add(command);
  try {
    await COMMANDS[command]();
  } finally {
    waiting.delete(command);
  }
}

function onKeyDown(event: KeyboardEvent): void {
  const command = SHORTCUTS[(event.shiftKey ? "shift+" : "") + event.key.toLowerCase()];
  const held = navigator.userAgent.includes("Mac OS") ? event.metaKey : event.ctrlKey;
  if (!command || !held || event.altKey) return;
  event.preventDefault();
  void perform(command);
}

export async function attachToWindow(): Promise<void> {
  const native = getCurrentWindow();
  window.addEventListener("keydown", onKeyDown, { capture: true });
  // The webview's own menu offers Reload, which would lose unsaved work. In text it offers cut and paste.
  window.addEventListener("contextmenu", (event) => {
    const inText = event.target instanceof Element && event.target.closest("input, textarea, .cm-content");
    if (!inText && getSelection()?.isCollapsed !== false) event.preventDefault();
  });

  let title = "";
  useDocument.subscribe((state) => {
    const wanted = `${isUnsaved(state) ? "• " : ""}${fileNameOf(state.path ?? "Untitled")} – Pipewright`;
    if (wanted !== title) void native.setTitle((title = wanted));
  });

  await listen<Command>("menu", ({ payload }) => void perform(payload));
  await native.onCloseRequested((event) => {
    event.preventDefault();
    void perform("quit");
  });
}
