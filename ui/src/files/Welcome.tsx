import { ArrowRight } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { bridge } from "../bridge/bridge";
import type { BuiltInExample } from "../bridge/contract";
import { StepIcon } from "../catalogue/StepIcon";
import { stepInfo } from "../catalogue/store";
import { open, openExample } from "./actions";

/** What an empty canvas shows. */
export function Welcome(): ReactNode {
  const [examples, setExamples] = useState<BuiltInExample[]>([]);
  useEffect(() => void bridge.examples().then(setExamples), []);
  return (
    <div className="welcome">
      <h1>Drop a file or a step here to begin</h1>
      <p className="muted">
        Or try an example, which runs offline on data of its own, or{" "}
        <button className="link" onClick={() => void open()}>
          open a pipeline
        </button>
        .
      </p>
      <div className="examples">
        {examples.map(({ name, title, description, step_types: types }) => (
          <button key={name} className="example" data-example={name} onClick={() => void openExample(name)}>
            <span className="row">
              {types.map((type, index) => (
                <StepIcon key={index} info={stepInfo(type)} />
              ))}
            </span>
            <strong>
              {title} <ArrowRight />
            </strong>
            <span className="muted">{description}</span>
          </button>
        ))}
      </div>
    </div>
  );
}
