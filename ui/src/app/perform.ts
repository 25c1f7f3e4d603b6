import { editsApplied } from "../document/pending";
import { useDialog } from "../files/dialogs";
import { type Command, isText, keysOf } from "./command";
import { COMMANDS } from "./commands";

export const allCommands = (): [id: string, Command][] =>
  Object.values(COMMANDS).flatMap((groups) => groups.flatMap((group) => Object.entries(group)));

function isElsewhere(): boolean {
  const focused = document.activeElement;
  if (isText(focused) || focused?.closest(".inspector, .bottom-panel, dialog")) return true;
  return focused === document.body && getSelection()?.isCollapsed === false;
}

export const isEnabled = ({ enabled, onCanvas }: Command): boolean =>
  !(onCanvas && isElsewhere()) && (enabled?.() ?? true);

const underWay = new Set<string>();

export async function perform(id: string): Promise<void> {
  const command = allCommands().find(([own]) => own === id)?.[1];
  if (!command) throw new Error(`There is no command named ${id}.`);
  const isBehindDialog = useDialog.getState().shown || (id !== "quit" && document.querySelector("dialog[open]"));
  if (isBehindDialog || underWay.has(id) || !isEnabled(command)) return;
  // A name that is still being typed is applied when its box loses focus, and must be in what is saved or run.
  const typing = document.activeElement;
  if (typing instanceof HTMLElement && typing.closest(".name-input")) typing.blur();
  underWay.add(id);
  try {
    await editsApplied();
    // One that failed is being told of.
    if (useDialog.getState().shown) return;
    // The command palette answers with the id of the command to go on with.
    const next = await command.run();
    if (id === "commands" && typeof next === "string") void perform(next);
  } finally {
    underWay.delete(id);
  }
}

/** Platforms differ in whether the menu or the page sees a key first, so both know the shortcuts. */
export function performShortcut(event: KeyboardEvent): void {
  const pressed = keysOf(event);
  const [id, command] = allCommands().find(([, { keys }]) => keys?.includes(pressed)) ?? [];
  if (!id || !command || (command.onCanvas && !isEnabled(command))) return;
  // Also for a command that is off, or the webview would reload the page on the keys of Run.
  event.preventDefault();
  void perform(id);
}
