import { focusCanvas } from "../canvas/view";
import { pick } from "../widgets/Picker";
import { type Command, type Menus, spelled } from "./command";

/** Offers the commands that apply now, and resolves with the id of the chosen one. */
export async function chooseCommand(menus: Menus): Promise<string | undefined> {
  const choices = Object.entries(menus).flatMap(([menu, groups]) =>
    groups
      .flatMap((group) => Object.entries(group))
      .filter(([id, { enabled }]) => id !== "commands" && (enabled?.() ?? true))
      .map(([id, command]) => ({
        value: [id, command] as [string, Command],
        label: command.label,
        detail: spelled(command.keys?.[0] ?? ""),
        keywords: menu,
      })),
  );
  const [id, command] = (await pick({ title: "Find a command", choices })) ?? [];
  if (command?.onCanvas) focusCanvas();
  return id;
}
