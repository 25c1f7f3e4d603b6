import { ArrowUp, X } from "lucide-react";
import type { ReactNode } from "react";
import { StepLink } from "../catalogue/StepLink";
import { labelOf } from "../catalogue/store";
import { connect, graph, remove } from "../document/actions";
import { findStep, MAIN } from "../document/pipeline";
import { edit, useDocument } from "../document/store";
import { referenceTo, type Wire, wireId } from "../document/wiring";
import { usePossibleInputs } from "../preview/outlets";
import { IconButton, Select } from "../widgets/controls";

/** The wires into a step, for wiring without a pointer and for setting the order of a merge. */
export function Inputs({ id }: { id: string }): ReactNode {
  const pipeline = useDocument((state) => state.pipeline);
  const inputs = graph.mainWires(pipeline).filter((wire) => wire.to === id);
  const candidates = usePossibleInputs(id).filter(
    (candidate) => !inputs.some((input) => wireId(input) === wireId(candidate)),
  );
  const add = (reference: string): void => {
    const wire = candidates.find((candidate) => referenceTo(candidate) === reference);
    if (wire) connect(wire);
  };
  const optionOf = (wire: Wire): [string, string] => {
    const step = findStep(pipeline, wire.step);
    return [referenceTo(wire), step ? `${labelOf(step)} (${referenceTo(wire)})` : referenceTo(wire)];
  };
  return (
    <div className="field" role="group" aria-label="Reads from" data-setting="from">
      <div className="field-label">Reads from</div>
      {inputs.map((wire, index) => (
        <div className="row" key={index}>
          <StepLink id={wire.step} />
          {wire.port !== MAIN && <span className="badge">{wire.port}</span>}
          <span className="item-buttons trailing">
            {index > 0 && (
              <IconButton
                icon={ArrowUp}
                label="Read this first"
                onClick={() => edit((now) => graph.readFirst(now, wire))}
              />
            )}
            <IconButton
              icon={X}
              label={`Stop reading ${referenceTo(wire)}`}
              onClick={() => remove([], [wireId(wire)])}
            />
          </span>
        </div>
      ))}
      {candidates.length > 0 && (
        <Select
          label="Add an input"
          value=""
          options={[["", "Add an input"], ...candidates.map(optionOf)]}
          onChange={add}
        />
      )}
      {inputs.length > 1 && <p className="help">All the records of one input come before those of the next.</p>}
    </div>
  );
}
