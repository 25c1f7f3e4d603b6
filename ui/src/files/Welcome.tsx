import { ArrowRight, FileJson, FolderOpen } from "lucide-react";
import type { ReactNode } from "react";
import { bridge } from "../bridge/bridge";
import { useAnswer } from "../bridge/useAnswer";
import { StepIcon } from "../catalogue/StepIcon";
import { stepInfo } from "../catalogue/store";
import { fileNameOf } from "../document/store";
import { open, openExample, openRecent } from "./actions";

function Recent(): ReactNode {
  const { answer: paths } = useAnswer("recent", bridge.recentFiles);
  return (
    <section aria-label="Recent pipelines">
      <h3>Recent</h3>
      {paths?.map((path) => (
        <button key={path} className="recent" title={path} onClick={() => void openRecent(path)}>
          <FileJson />
          <span className="clip">{fileNameOf(path).replace(/\.pipeline\.json$/, "")}</span>
          <span className="clip muted">{path.split(/[/\\]/).at(-2)}</span>
        </button>
      ))}
      {paths?.length === 0 && <p className="help">Pipelines that you open or save are listed here.</p>}
      <button className="recent link" onClick={() => void open()}>
        <FolderOpen /> Open a pipeline…
      </button>
    </section>
  );
}

function Examples(): ReactNode {
  const { answer: examples } = useAnswer("examples", bridge.examples);
  return (
    <section aria-label="Examples">
      <h3>Examples that run offline</h3>
      {examples?.map(({ name, title, description, step_types: types }) => (
        <button key={name} className="example" data-example={name} onClick={() => void openExample(name)}>
          <span className="row spread">
            <strong className="row">
              {title} <ArrowRight />
            </strong>
            <span className="example-steps">
              {types.map((type, index) => (
                <StepIcon key={index} info={stepInfo(type)} />
              ))}
            </span>
          </span>
          <span className="muted">{description}</span>
        </button>
      ))}
    </section>
  );
}

/** The start screen, which is what an empty canvas shows. */
export function Welcome(): ReactNode {
  return (
    <div className="welcome">
      <div>
        <h1>Drop a file or a step here to begin</h1>
        <p className="muted">Or click here and type the name of a step.</p>
        <div className="starts">
          <Recent />
          <Examples />
        </div>
      </div>
    </div>
  );
}
