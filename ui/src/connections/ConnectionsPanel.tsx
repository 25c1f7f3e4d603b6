import type { ReactNode } from "react";
import { catalogue } from "../catalogue/store";
import { edit, useDocument } from "../document/store";
import { ProblemsAt } from "../problems/ProblemsAt";
import { AddButton } from "../widgets/controls";
import { ConnectionCard } from "./ConnectionCard";
import { connectionsOf, withNewConnection } from "./connections";

export function ConnectionsPanel(): ReactNode {
  const names = [...connectionsOf(useDocument((state) => state.pipeline)).keys()];
  return (
    <>
      {names.length === 0 && <p className="help">The APIs and databases that steps talk to. Add the first one.</p>}
      <ProblemsAt path={["connections"]} except={names} />
      {names.map((name) => (
        <ConnectionCard key={name} name={name} />
      ))}
      <div className="row wrap">
        {catalogue().connections.map(({ type, title }) => (
          <AddButton key={type} onClick={() => edit((current) => withNewConnection(current, type)[0])}>
            {title}
          </AddButton>
        ))}
      </div>
    </>
  );
}
