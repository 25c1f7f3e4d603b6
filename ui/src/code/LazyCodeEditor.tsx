import { type ComponentProps, createElement, type ReactNode } from "react";
import { create } from "zustand";
import type { CodeEditor as Editor } from "./CodeEditor";

// Not React's `lazy`, which suspends at its first use even when the code has long been there.
const useLoaded = create<{ Loaded: typeof Editor | null }>(() => ({ Loaded: null }));

/** The editor is a third of the interface's code and is not on screen at launch, so it is loaded just after. */
export async function loadCodeEditor(): Promise<void> {
  useLoaded.setState({ Loaded: (await import("./CodeEditor")).CodeEditor });
}

export function CodeEditor(props: ComponentProps<typeof Editor>): ReactNode {
  const Loaded = useLoaded((state) => state.Loaded);
  return Loaded && createElement(Loaded, props);
}
