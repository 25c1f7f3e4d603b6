import type { KeyboardEvent, ReactNode } from "react";
import { focusNeighbour } from "./focus";

interface TabsProps<Key extends string> {
  label: string;
  className: string;
  tabs: readonly (readonly [key: Key, face: ReactNode])[];
  current: Key | undefined;
  onChoose: (key: Key) => void;
  /** What follows the tabs on their line. */
  children?: ReactNode;
}

function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
  focusNeighbour(event, "across", event.currentTarget.parentElement?.querySelectorAll<HTMLElement>('[role="tab"]'));
}

/** One stop for Tab. The arrows move among the tabs, and Enter opens one, because a panel may take the focus. */
export function Tabs<Key extends string>(props: TabsProps<Key>): ReactNode {
  const { label, className, tabs, current, onChoose, children } = props;
  const [stop] = tabs.find(([key]) => key === current) ?? tabs[0] ?? [];
  return (
    <div className={className} role="tablist" aria-label={label}>
      {tabs.map(([key, face]) => (
        <button
          key={key}
          role="tab"
          data-tab={key}
          aria-selected={key === current}
          tabIndex={key === stop ? 0 : -1}
          onClick={() => onChoose(key)}
          onKeyDown={onKeyDown}
        >
          {face}
        </button>
      ))}
      {children}
    </div>
  );
}
