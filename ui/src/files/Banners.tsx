import { FileClock, FileWarning, type LucideIcon, ShieldQuestion } from "lucide-react";
import type { ReactNode } from "react";
import { fileNameOf, useDocument } from "../document/store";
import { allProblems, usePreview } from "../preview/store";
import { Prose } from "../widgets/surfaces";
import { discardLeftBehind, loadFileVersion, restoreLeftBehind, save, saveAs } from "./actions";
import { useDisk } from "./disk";
import { NOT_ALLOWED, reviewHosts } from "./trust";
import { putOffWork, useUnsaved } from "./unsaved";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

interface BannerProps {
  icon: LucideIcon;
  tone: "info" | "warning" | "error";
  text: string;
  actions?: Record<string, () => unknown>;
}

function Banner({ icon: Icon, tone, text, actions = {} }: BannerProps): ReactNode {
  return (
    <div className="banner" role="alert" data-tone={tone}>
      <Icon />
      <p className="grow">
        <Prose text={text} />
      </p>
      {Object.entries(actions).map(([label, act]) => (
        <button key={label} className="button" onClick={() => void act()}>
          {label}
        </button>
      ))}
    </div>
  );
}

function LeftBehind(): ReactNode {
  const offered = useUnsaved((state) => state.offered);
  const path = useDocument((state) => state.path);
  const work = offered.find((kept) => kept.path !== null && kept.path === path) ?? offered[0];
  if (!work) return null;
  const name = work.path === null ? work.title : fileNameOf(work.path);
  const more = offered.length > 1 ? ` There is more after this one.` : "";
  return (
    <Banner
      icon={FileClock}
      tone="info"
      text={`Pipewright closed with unsaved work on ${name ? `\`${name}\`` : "an untitled pipeline"}, last edited ${WHEN.format(work.at * 1000)}.${more}`}
      actions={{
        Restore: () => restoreLeftBehind(work),
        "Discard…": () => discardLeftBehind(work),
        Later: () => putOffWork(work),
      }}
    />
  );
}

const dismiss = (): void => useDisk.setState({ dismissed: true });

function FileOnDisk(): ReactNode {
  const { found, dismissed } = useDisk();
  const name = useDocument((state) => fileNameOf(state.path ?? ""));
  if (dismissed || found.state === "same") return null;
  if (found.state === "damaged") {
    return <Banner icon={FileWarning} tone="error" text={found.message} actions={{ "Save mine as…": saveAs }} />;
  }
  const [text, actions]: [string, BannerProps["actions"]] =
    found.state === "gone"
      ? ["was moved or deleted.", { "Save it again": save, "Save as…": saveAs }]
      : ["changed on disk, and you have unsaved work.", { "Load the file": loadFileVersion, "Keep mine": dismiss }];
  return <Banner icon={FileWarning} tone="warning" text={`\`${name}\` ${text}`} actions={actions} />;
}

/** What needs a decision, without getting in the way of typing as a dialog would. */
export function Banners(): ReactNode {
  const isBarred = usePreview((state) => allProblems(state).some(({ code }) => code === NOT_ALLOWED));
  const trouble = useUnsaved((state) => state.trouble);
  return (
    <div className="banners">
      <LeftBehind />
      <FileOnDisk />
      {trouble && <Banner icon={FileWarning} tone="error" text={`A crash would lose your unsaved work. ${trouble}`} />}
      {isBarred && (
        <Banner
          icon={ShieldQuestion}
          tone="warning"
          text="This pipeline has connections that came from elsewhere. They stay off until you have seen their hosts."
          actions={{ "Review hosts…": reviewHosts }}
        />
      )}
    </div>
  );
}
