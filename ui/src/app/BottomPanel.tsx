import {
  CircleAlert,
  FlaskConical,
  Footprints,
  History as HistoryIcon,
  type LucideIcon,
  Play,
  Table2,
} from "lucide-react";
import type { ComponentType, ReactNode } from "react";
import { StepData } from "../data/StepData";
import { usePreview } from "../preview/store";
import { ProblemList } from "../problems/ProblemList";
import { useProblems } from "../problems/problems";
import { OriginsStatus } from "../recorded/Pins";
import { TestsPanel } from "../recorded/TestsPanel";
import { History } from "../run/History";
import { RunPanel } from "../run/RunPanel";
import { Stepper } from "../stepper/Stepper";
import { Tabs } from "../widgets/Tabs";
import { type PanelTab, showTab, usePanel } from "./panel";

const TABS: Record<PanelTab, { title: string; Icon: LucideIcon; Body: ComponentType }> = {
  data: { title: "Data", Icon: Table2, Body: StepData },
  record: { title: "Follow a record", Icon: Footprints, Body: Stepper },
  problems: { title: "Problems", Icon: CircleAlert, Body: ProblemList },
  run: { title: "Last run", Icon: Play, Body: RunPanel },
  history: { title: "History", Icon: HistoryIcon, Body: History },
  tests: { title: "Tests", Icon: FlaskConical, Body: TestsPanel },
};

function ProblemCount(): ReactNode {
  const problems = useProblems();
  const tone = problems.some(({ severity }) => severity === "error") ? "error" : "warning";
  return (
    problems.length > 0 && (
      <span className="badge" data-tone={tone}>
        {problems.length}
      </span>
    )
  );
}

const FACES = Object.entries(TABS).map(([tab, { title, Icon }]): [PanelTab, ReactNode] => [
  tab as PanelTab,
  <>
    <Icon />
    {title}
    {tab === "problems" && <ProblemCount />}
  </>,
]);

function Refreshing(): ReactNode {
  return usePreview((state) => state.refreshing) && <span className="refreshing muted trailing">Refreshing…</span>;
}

/** Apart from its children, so that the start and end of a refresh do not draw them again. */
function Frame({ children }: { children: ReactNode }): ReactNode {
  return (
    <section className="bottom-panel" aria-label="Data" aria-busy={usePreview((state) => state.refreshing)}>
      {children}
    </section>
  );
}

export function BottomPanel(): ReactNode {
  const current = usePanel((state) => state.tab);
  const { Body } = TABS[current];
  return (
    <Frame>
      <Tabs label="Views of the data" className="tabs" tabs={FACES} current={current} onChoose={showTab}>
        <Refreshing />
        <OriginsStatus />
      </Tabs>
      <Body />
    </Frame>
  );
}
