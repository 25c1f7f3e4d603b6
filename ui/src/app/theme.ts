import { getCurrentWindow } from "@tauri-apps/api/window";
import { create } from "zustand";

type Theme = "light" | "dark";

const STORAGE_KEY = "theme";
const systemIsDark = window.matchMedia("(prefers-color-scheme: dark)");

function chosenTheme(): Theme | null {
  const stored = localStorage.getItem(STORAGE_KEY);
  return stored === "light" || stored === "dark" ? stored : null;
}

export const useTheme = create<{ theme: Theme }>(() => ({ theme: "light" }));

function apply(): void {
  const chosen = chosenTheme();
  const theme = chosen ?? (systemIsDark.matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  useTheme.setState({ theme });
  if (chosen) void getCurrentWindow().setTheme(chosen);
}

/** Follows the system until the user picks a theme. */
export function startTheme(): void {
  systemIsDark.addEventListener("change", apply);
  apply();
}

export function toggleTheme(): void {
  localStorage.setItem(STORAGE_KEY, useTheme.getState().theme === "dark" ? "light" : "dark");
  apply();
}
