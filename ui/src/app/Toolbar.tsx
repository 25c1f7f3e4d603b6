import {
  Search,
  FilePlus,
  FolderOpen,
  Moon,
  Play,
  Plug,
  Redo2,
  Save,
  Square,
  SquareTerminal,
  Sun,
  Undo2,
} from "lucide-react";
import type { ReactNode } from "react";
import logo from "../../../src-tauri/icons/icon.svg";
import { asText } from "../document/json";
import { stepsOf } from "../document/pipeline";
import { ENVIRONMENTS, fileNameOf, isUnsaved, select, useDocument } from "../document/store";
import { reveal } from "../problems/reveal";
import { useRun } from "../run/store";
import { IconButton, Select } from "../widgets/controls";
import { perform } from "./perform";
import { useTheme } from "./theme";

const on = (command: string) => (): void => void perform(command);

function Title(): ReactNode {
  const name = useDocument((state) => asText(state.pipeline.get("name")));
  const path = useDocument((state) => state.path);
  const unsaved = useDocument(isUnsaved);
  return (
    <button className="document-title" title={path ?? "Settings of the pipeline"} onClick={() => select([])}>
      <strong className="clip">{name || (path === null ? "Untitled pipeline" : fileNameOf(path))}</strong>
      {name !== "" && path !== null && <span className="clip muted">{fileNameOf(path)}</span>}
      {unsaved && <span className="badge">Unsaved</span>}
    </button>
  );
}

function RunButtons(): ReactNode {
  const phase = useRun((state) => state.phase);
  const isEmpty = useDocument((state) => stepsOf(state.pipeline).length === 0);
  const active = phase === "running" || phase === "cancelling";
  return (
    <>
      <button className="button" disabled={isEmpty} title="Hand it over to run unattended" onClick={on("export")}>
        <SquareTerminal /> Export
      </button>
      <button
        className="button"
        disabled={isEmpty || active}
        title="Go through every record, but write and send nothing"
        onClick={on("dry-run")}
      >
        Dry run
      </button>
      {active ? (
        <button className="button run danger" disabled={phase === "cancelling"} onClick={on("cancel-run")}>
          <Square /> Cancel
        </button>
      ) : (
        <button className="button run primary" disabled={isEmpty} onClick={on("run")}>
          <Play /> Run
        </button>
      )}
    </>
  );
}

export function Toolbar(): ReactNode {
  const canUndo = useDocument((state) => state.past.length > 0);
  const canRedo = useDocument((state) => state.future.length > 0);
  const environment = useDocument((state) => state.environment);
  const isDark = useTheme((state) => state.theme === "dark");
  return (
    <header className="toolbar">
      <span className="brand">
        <img src={logo} alt="" /> Pipewright
      </span>
      <span className="tool-group">
        <IconButton icon={FilePlus} label="New" onClick={on("new")} />
        <IconButton icon={FolderOpen} label="Open" onClick={on("open")} />
        <IconButton icon={Save} label="Save" onClick={on("save")} />
      </span>
      <span className="tool-group">
        <IconButton icon={Undo2} label="Undo" disabled={!canUndo} onClick={on("undo")} />
        <IconButton icon={Redo2} label="Redo" disabled={!canRedo} onClick={on("redo")} />
      </span>
      <Title />
      <IconButton icon={Search} label="Find a command" onClick={on("commands")} />
      <IconButton icon={Plug} label="Connections" onClick={() => reveal({ step: null, setting: ["connections"] })} />
      <IconButton icon={isDark ? Sun : Moon} label={isDark ? "Light theme" : "Dark theme"} onClick={on("theme")} />
      <span className="environment" data-environment={environment}>
        <Select
          label="Environment"
          value={environment}
          options={ENVIRONMENTS.map((name) => [name, name] as const)}
          onChange={(name) => useDocument.setState({ environment: ENVIRONMENTS.find((known) => known === name) })}
        />
      </span>
      <RunButtons />
    </header>
  );
}
