import { listen } from "@tauri-apps/api/event";
import { getCurrentWindow } from "@tauri-apps/api/window";
import { bridge } from "../bridge/bridge";
import { fileNameOf, isUnsaved, useDocument } from "../document/store";
import { type Group, isText, MENUS } from "./command";
import { COMMANDS, WATCHED } from "./commands";
import { allCommands, isEnabled, perform, performShortcut } from "./perform";

const itemsOf = (group: Group): object[] =>
  Object.entries(group).map(([id, command]) => ({
    id,
    label: command.label,
    keys: command.keys?.[0]?.replace("Mod", "CmdOrCtrl"),
    enabled: isEnabled(command),
  }));

const enabledNow = (): Map<string, boolean> => new Map(allCommands().map(([id, command]) => [id, isEnabled(command)]));

/** An item that is off leaves its keys to the page, which is how text keeps its own copy and paste. */
function keepMenusCurrent(): void {
  let shown = enabledNow();
  let sent = bridge.setMenus(MENUS.map((title) => [title, COMMANDS[title].map(itemsOf)]));
  const refresh = (): void => {
    const now = enabledNow();
    const changed = [...now].filter(([id, enabled]) => shown.get(id) !== enabled);
    shown = now;
    if (changed.length > 0) sent = sent.then(() => bridge.enableMenuItems(Object.fromEntries(changed)));
  };
  for (const store of WATCHED) store.subscribe(refresh);
  for (const name of ["focusin", "focusout", "selectionchange"]) document.addEventListener(name, refresh);
}

export async function attachToWindow(): Promise<void> {
  const native = getCurrentWindow();
  keepMenusCurrent();
  window.addEventListener("keydown", performShortcut, { capture: true });
  // The webview's own menu offers Reload, which would lose unsaved work. In text it offers cut and paste.
  window.addEventListener("contextmenu", (event) => {
    if (!isText(event.target) && getSelection()?.isCollapsed !== false) event.preventDefault();
  });

  let title = "";
  useDocument.subscribe((state) => {
    const wanted = `${isUnsaved(state) ? "• " : ""}${fileNameOf(state.path ?? "Untitled")} – Pipewright`;
    if (wanted !== title) void native.setTitle((title = wanted));
  });

  await Promise.all([
    listen<string>("menu", ({ payload }) => void perform(payload)),
    native.onCloseRequested((event) => {
      event.preventDefault();
      void perform("quit");
    }),
  ]);
}
