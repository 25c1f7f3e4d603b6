import {
  CircleAlert,
  FlaskConical,
  Footprints,
  History as HistoryIcon,
  type LucideIcon,
  Play,
  Table2,
} from "lucide-react";
import { type ComponentType, type ReactNode, useMemo } from "react";
import { StepData } from "../data/StepData";
import { usePreview } from "../preview/store";
import { ProblemList } from "../problems/ProblemList";
import { useProblems } from "../problems/problems";
import { OriginsStatus } from "../recorded/Pins";
import { TestsPanel } from "../recorded/TestsPanel";
import { History } from "../run/History";
import { RunPanel } from "../run/RunPanel";
import { Stepper } from "../stepper/Stepper";
import { type PanelTab, showTab, usePanel } from "./panel";

const TABS: Record<PanelTab, { title: string; Icon: LucideIcon; Body: ComponentType }> = {
  data: { title: "Data", Icon: Table2, Body: StepData },
  record: { title: "Follow a record", Icon: Footprints, Body: Stepper },
  problems: { title: "Problems", Icon: CircleAlert, Body: ProblemList },
  run: { title: "Last run", Icon: Play, Body: RunPanel },
  history: { title: "History", Icon: HistoryIcon, Body: History },
  tests: { title: "Tests", Icon: FlaskConical, Body: TestsPanel },
};

export function BottomPanel(): ReactNode {
  const current = usePanel((state) => state.tab);
  const refreshing = usePreview((state) => state.refreshing);
  const problems = useProblems();
  const { Body } = TABS[current];
  // The same element each time, so that the start of a refresh does not draw the grid again.
  const body = useMemo(() => <Body />, [Body]);
  return (
    <section className="bottom-panel" aria-label="Data" aria-busy={refreshing}>
      <div className="tabs" role="tablist">
        {Object.entries(TABS).map(([tab, { title, Icon }]) => (
          <button key={tab} role="tab" aria-selected={tab === current} onClick={() => showTab(tab as PanelTab)}>
            <Icon />
            {title}
            {tab === "problems" && problems.length > 0 && (
              <span
                className="badge"
                data-tone={problems.some(({ severity }) => severity === "error") ? "error" : "warning"}
              >
                {problems.length}
              </span>
            )}
          </button>
        ))}
        {refreshing && <span className="refreshing muted trailing">Refreshing…</span>}
        <OriginsStatus />
      </div>
      {body}
    </section>
  );
}
