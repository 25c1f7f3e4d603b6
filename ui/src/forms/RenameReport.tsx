import { X } from "lucide-react";
import type { ReactNode } from "react";
import { labelOf } from "../catalogue/store";
import { findStep } from "../document/pipeline";
import { useDocument } from "../document/store";
import { reveal } from "../problems/reveal";
import { IconButton } from "../widgets/controls";
import { Notice, Prose } from "../widgets/surfaces";
import { useFollowed } from "./renames";

/** Which later steps followed the last rename, and which need the user. Each of those shows its own part again. */
export function RenameReport({ id }: { id: string }): ReactNode {
  const last = useFollowed((state) => state.last);
  const pipeline = useDocument((state) => state.pipeline);
  const isOrigin = last?.origin === id;
  if (!last || !(isOrigin || last.unfollowed.some(({ step }) => step === id))) return null;
  const nameOf = (step: string): string => labelOf(findStep(pipeline, step) ?? new Map([["name", step]]));
  return (
    <div className="rename-report" role="status">
      <Notice tone={last.unfollowed.length > 0 ? "warning" : "ready"}>
        {isOrigin && last.steps.length > 0 && (
          <p>The new name is now used in {last.steps.map(([step]) => nameOf(step)).join(", ")}.</p>
        )}
        {last.unfollowed.map((place, index) => (
          <p key={index}>
            Look at{" "}
            <button className="link" onClick={() => reveal(place)}>
              {nameOf(place.step)}
            </button>
            : <Prose text={place.message} />.
          </p>
        ))}
      </Notice>
      <IconButton icon={X} label="Dismiss" onClick={() => useFollowed.setState({ last: null })} />
    </div>
  );
}
