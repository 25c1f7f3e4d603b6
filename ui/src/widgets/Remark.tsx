import type { ReactNode } from "react";
import { create } from "zustand";
import { Prose } from "./surfaces";

const MS_PER_CHARACTER = 60;

const useRemark = create<{ text: string }>(() => ({ text: "" }));
let timer: ReturnType<typeof setTimeout> | undefined;

/** Says briefly what was just done, also to a screen reader. */
export function remark(text: string): void {
  clearTimeout(timer);
  useRemark.setState({ text });
  timer = setTimeout(() => useRemark.setState({ text: "" }), 2000 + text.length * MS_PER_CHARACTER);
}

export function Remark(): ReactNode {
  const text = useRemark((state) => state.text);
  return (
    <p className="canvas-remark" role="status" data-shown={text !== ""}>
      <Prose text={text} />
    </p>
  );
}
