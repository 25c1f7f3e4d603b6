import { X } from "lucide-react";
import type { ReactNode } from "react";
import { asObject, withEntry } from "../document/json";
import { ENVIRONMENTS, useDocument } from "../document/store";
import { useSetting } from "../forms/scope";
import { problemsAt, useProblems } from "../problems/problems";
import { ProblemsAt } from "../problems/ProblemsAt";
import { AddButton, IconButton } from "../widgets/controls";
import { Fold } from "../widgets/surfaces";
import { counted } from "../widgets/words";
import { ConnectionCard } from "./ConnectionCard";
import { connectionsOf } from "./connections";
import { ParamValue } from "./ParamsPanel";

function OwnParam({ environment, name }: { environment: string; name: string }): ReactNode {
  const path = ["environments", environment, "params", name];
  const setting = useSetting(path);
  return (
    <div className="stack snug" data-setting={path.join("/")}>
      <div className="row own-param">
        <code className="clip">{name}</code>
        <ParamValue path={path} name={name} label={`${name} in ${environment}`} />
        <IconButton icon={X} label={`Use the usual ${name} in ${environment}`} onClick={() => setting.set(undefined)} />
      </div>
      <ProblemsAt path={path} />
    </div>
  );
}

function Overrides({ environment }: { environment: string }): ReactNode {
  const path = ["environments", environment];
  const isCurrent = useDocument((state) => state.environment === environment);
  const pipeline = useDocument((state) => state.pipeline);
  const [params, connections] = [useSetting([...path, "params"]), useSetting([...path, "connections"])];
  const [ownParams, ownConnections] = [asObject(params.value), asObject(connections.value)];
  const count = ownParams.size + ownConnections.size;
  const faulty = problemsAt(useProblems(), null, path).length > 0;
  const changeable = [
    { noun: "parameter", usual: asObject(pipeline.get("params")), own: ownParams, setting: params },
    { noun: "connection", usual: connectionsOf(pipeline), own: ownConnections, setting: connections },
  ];
  return (
    <Fold
      title={environment}
      remark={[isCurrent && "in use", count > 0 && counted(count, "change")].filter(Boolean).join(", ")}
      startOpen={isCurrent}
      holdOpen={faulty}
    >
      <ProblemsAt path={path} except={["params", "connections"]} />
      {[...ownParams.keys()].map((name) => (
        <OwnParam key={name} environment={environment} name={name} />
      ))}
      {[...ownConnections.keys()].map((name) => (
        <ConnectionCard key={name} name={name} environment={environment} />
      ))}
      {changeable.every(({ usual }) => usual.size === 0) && (
        <p className="help">Add a parameter or a connection first. Then it can be changed here.</p>
      )}
      <div className="changeable" role="group" aria-label={`Changes for ${environment}`}>
        {changeable.flatMap(({ noun, usual, own, setting }) =>
          [...usual]
            .filter(([name]) => !own.has(name))
            .map(([name, value]) => (
              <AddButton key={noun + name} onClick={() => setting.set(withEntry(own, name, value))}>
                {`Change ${noun} ${name} here`}
              </AddButton>
            )),
        )}
      </div>
    </Fold>
  );
}

export function EnvironmentsPanel(): ReactNode {
  return (
    <>
      <p className="help">
        Each can change parameters and connections, and has its own secrets and history. The toolbar chooses the one in
        use.
      </p>
      <ProblemsAt path={["environments"]} except={ENVIRONMENTS} />
      {ENVIRONMENTS.map((environment) => (
        <Overrides key={environment} environment={environment} />
      ))}
    </>
  );
}
