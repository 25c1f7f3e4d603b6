import { Workflow } from "lucide-react";
import type { ReactNode } from "react";
import { catalogue } from "../catalogue/store";
import { ConnectionCard } from "../connections/ConnectionCard";
import { connectionsOf, withNewConnection } from "../connections/connections";
import { asObject, asText, type Path, withEntry } from "../document/json";
import { edit, ENVIRONMENTS, useDocument } from "../document/store";
import { KeyedRows } from "../forms/collections";
import { readLiteral, writeLiteral } from "../forms/literal";
import { LiteralEditor, TextEditor } from "../forms/scalars";
import { SchemaForm } from "../forms/SchemaForm";
import { useSetting } from "../forms/scope";
import { problemsAt, useProblems } from "../problems/problems";
import { ProblemsAt } from "../problems/ProblemsAt";
import { AddButton, NameInput } from "../widgets/controls";
import { Fold } from "../widgets/surfaces";
import { counted } from "../widgets/words";

const SECTIONS = ["params", "connections", "environments"];
const OTHER_KEYS = ["$schema", "version", "name", "steps", "layout"];
const DESCRIPTION = { properties: { description: { type: "string", examples: ["what it moves, and for whom"] } } };

/** One that a connection uses may be a host, and so applies once it is whole, as the connection's own address does. */
function ParamValue({ path, name }: { path: Path; name: string }): ReactNode {
  const setting = useSetting(path);
  const isOfConnection = useDocument(({ pipeline }) =>
    ["connections", "environments"].some((key) => asText(pipeline.get(key)).includes(`\${${name}}`)),
  );
  if (!isOfConnection) return <LiteralEditor path={path} label={name} />;
  const commit = (text: string): void => setting.set(readLiteral(text));
  return <NameInput label={name} value={writeLiteral(setting.value)} mayBeEmpty onCommit={commit} />;
}

function Params({ path }: { path: Path }): ReactNode {
  const names = [...asObject(useSetting(path).value).keys()];
  return (
    <div className="stack snug" data-setting={path.join("/")}>
      <KeyedRows
        path={path}
        noun="parameter"
        blank=""
        renderValue={(at, name) => <ParamValue path={at} name={name} />}
      />
      <ProblemsAt path={path} except={names} />
    </div>
  );
}

function EnvironmentOverrides({ environment }: { environment: string }): ReactNode {
  const path = ["environments", environment];
  const connections = useDocument((state) => connectionsOf(state.pipeline));
  const overrides = useSetting([...path, "connections"]);
  const overridden = asObject(overrides.value);
  const count = asObject(useSetting([...path, "params"]).value).size + overridden.size;
  const faulty = problemsAt(useProblems(), null, path).length > 0;
  return (
    <Fold title={environment} remark={count > 0 ? counted(count, "override") : undefined} holdOpen={faulty}>
      <ProblemsAt path={path} except={["params", "connections"]} />
      <Params path={[...path, "params"]} />
      {[...overridden.keys()].map((name) => (
        <ConnectionCard key={name} name={name} environment={environment} />
      ))}
      {[...connections]
        .filter(([name]) => !overridden.has(name))
        .map(([name, connection]) => (
          <AddButton key={name} onClick={() => overrides.set(withEntry(overridden, name, connection))}>
            {`Change connection ${name} here`}
          </AddButton>
        ))}
    </Fold>
  );
}

export function PipelineSettings(): ReactNode {
  const pipeline = useDocument((state) => state.pipeline);
  const connections = [...connectionsOf(pipeline).keys()];
  const withControls = [...SECTIONS, ...pipeline.keys()].filter((key) => !OTHER_KEYS.includes(key));
  return (
    <>
      <header className="inspector-head">
        <span className="step-icon">
          <Workflow />
        </span>
        <TextEditor
          path={["name"]}
          schema={{ default: "Untitled pipeline" }}
          label="Name of pipeline"
          required={false}
        />
      </header>
      <div className="scroll padded stack">
        <p className="muted">Select a step to edit it. These settings apply to all.</p>
        <ProblemsAt path={[]} except={withControls} />
        <SchemaForm path={[]} schema={DESCRIPTION} handledElsewhere={[...SECTIONS, ...OTHER_KEYS]} />
        <Fold title="Parameters" startOpen>
          <Params path={["params"]} />
          <p className="help">
            Write <code>{"${name}"}</code> in a setting, or <code>params.name</code> in a formula.
          </p>
        </Fold>
        <div data-setting="connections">
          <Fold title="Connections" startOpen>
            <ProblemsAt path={["connections"]} except={connections} />
            {connections.map((name) => (
              <ConnectionCard key={name} name={name} />
            ))}
            <div className="row wrap">
              {catalogue().connections.map(({ type, title }) => (
                <AddButton key={type} onClick={() => edit((current) => withNewConnection(current, type)[0])}>
                  {title}
                </AddButton>
              ))}
            </div>
          </Fold>
        </div>
        <Fold title="Environments" startOpen>
          <p className="help">Each can change parameters and connections, and has secrets of its own.</p>
          <ProblemsAt path={["environments"]} except={ENVIRONMENTS} />
          <div className="nested-folds">
            {ENVIRONMENTS.map((environment) => (
              <EnvironmentOverrides key={environment} environment={environment} />
            ))}
          </div>
        </Fold>
      </div>
    </>
  );
}
