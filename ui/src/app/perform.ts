import { useDialog } from "../files/dialogs";
import { type Command, isText, keysOf } from "./command";
import { COMMANDS } from "./commands";

export const allCommands = (): [id: string, Command][] =>
  Object.values(COMMANDS).flatMap((groups) => groups.flatMap((group) => Object.entries(group)));

const isTyping = (): boolean =>
  isText(document.activeElement) || document.activeElement?.role === "grid" || getSelection()?.isCollapsed === false;

export const isEnabled = ({ enabled, notInText }: Command): boolean =>
  !(notInText && isTyping()) && (enabled?.() ?? true);

const underWay = new Set<string>();

export async function perform(id: string): Promise<void> {
  const command = allCommands().find(([own]) => own === id)?.[1];
  if (!command) throw new Error(`There is no command named ${id}.`);
  if (useDialog.getState().shown || underWay.has(id) || !isEnabled(command)) return;
  // A name that is still being typed is applied when its box loses focus, and must be in what is saved or run.
  const typing = document.activeElement;
  if (typing instanceof HTMLElement && typing.closest(".name-input")) typing.blur();
  underWay.add(id);
  try {
    await command.run();
  } finally {
    underWay.delete(id);
  }
}

/** Platforms differ in whether the menu or the page sees a key first, so both know the shortcuts. */
export function performShortcut(event: KeyboardEvent): void {
  const pressed = keysOf(event);
  const [id, command] = allCommands().find(([, { keys }]) => keys?.includes(pressed)) ?? [];
  if (!id || !command || (command.notInText && !isEnabled(command))) return;
  // Also for a command that is off, or the webview would reload the page on the keys of Run.
  event.preventDefault();
  if (!document.querySelector("dialog[open]")) void perform(id);
}
