export const MENUS = ["File", "Edit", "Steps", "View", "Run"] as const;

export interface Command {
  /** In sentence case, with an ellipsis if it asks for more. */
  label: string;
  /** As in `Mod+Shift+S`, where `Mod` is Ctrl, or Cmd on macOS. The menu shows the first. */
  keys?: readonly string[];
  /** Its keys mean something else in text and in the other panels, so it is off while the focus is there. */
  onCanvas?: boolean;
  enabled?: () => boolean;
  run: () => unknown;
}

/** Commands by id. Lines separate the groups of a menu. */
export type Group = Record<string, Command>;
export type Menus = Record<(typeof MENUS)[number], Group[]>;

const isMac = (): boolean => navigator.userAgent.includes("Mac OS");

/** Keys as the platform writes them. */
export const spelled = (keys: string): string =>
  isMac() ? keys.replace("Mod+", "⌘").replace("Shift+", "⇧").replace("Alt+", "⌥") : keys.replace("Mod+", "Ctrl+");

export function keysOf(event: KeyboardEvent): string {
  const held = [(isMac() ? event.metaKey : event.ctrlKey) && "Mod", event.altKey && "Alt", event.shiftKey && "Shift"];
  return [...held.filter(Boolean), event.key.length === 1 ? event.key.toUpperCase() : event.key].join("+");
}

export const isText = (target: EventTarget | null): boolean =>
  target instanceof Element && target.closest("input, textarea, select, .cm-content") !== null;
