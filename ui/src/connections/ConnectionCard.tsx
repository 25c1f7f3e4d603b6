import { Plug, X } from "lucide-react";
import type { ReactNode } from "react";
import { catalogue } from "../catalogue/store";
import { asObject, asText, type JsonObject, type Path, withEntry } from "../document/json";
import { edit, useDocument } from "../document/store";
import { SchemaForm } from "../forms/SchemaForm";
import { StepScope, useSetting } from "../forms/scope";
import { ProblemsAt } from "../problems/ProblemsAt";
import { Operations } from "../sync/Operations";
import { IconButton, NameInput, Select } from "../widgets/controls";
import { blankConnection, connectionSchema, connectionsOf, DATABASE, withConnectionRenamed } from "./connections";
import { DatabaseTest } from "./databases";
import { partsOf, SQLITE } from "./databaseUrl";

const FOR_SERVERS = ["password", "tls", "ca_file"];

interface ConnectionCardProps {
  name: string;
  /** The environment whose own version of the connection this is, if any. */
  environment?: string;
  showsOperations?: boolean;
}

function Card({ name, environment, showsOperations }: ConnectionCardProps): ReactNode {
  const path: Path = [...(environment ? ["environments", environment] : []), "connections", name];
  const setting = useSetting(path);
  const connections = useDocument((state) => connectionsOf(state.pipeline));
  const present = asObject(setting.value);
  const type = asText(present.get("type"));
  const current = useDocument((state) => state.environment);
  const isFile = partsOf(asText(present.get("url")))?.scheme === SQLITE;
  const kinds = catalogue().connections;
  const schema = connectionSchema(type) ?? {};
  const ofType = (wanted: string): JsonObject =>
    withEntry(blankConnection(wanted), "operations", wanted === DATABASE ? undefined : present.get("operations"));
  return (
    <div className="card stack" data-setting={path.join("/")}>
      <div className="row">
        <Plug className="muted" />
        {environment ? (
          <span className="grow clip">
            <code>{name}</code> in {environment}
          </span>
        ) : (
          <NameInput
            label="Name of connection"
            value={name}
            refuse={(wanted) => (connections.has(wanted) ? "Another connection has that name." : undefined)}
            onCommit={(wanted) => edit((pipeline) => withConnectionRenamed(pipeline, name, wanted))}
          />
        )}
        <Select
          label="Type of connection"
          value={type}
          options={kinds.map((kind) => [kind.type, kind.title] as const)}
          onChange={(wanted) => setting.set(ofType(wanted))}
        />
        <IconButton icon={X} label={`Remove connection ${name}`} onClick={() => setting.set(undefined)} />
      </div>
      <ProblemsAt
        path={path}
        except={[...present.keys(), ...Object.keys(schema.properties ?? {})].filter((key) => key !== "type")}
      />
      {present.size === 1 && <p className="help">{kinds.find((kind) => kind.type === type)?.summary}</p>}
      {environment && <p className="help">A setting left empty keeps the connection’s usual value.</p>}
      <SchemaForm
        path={path}
        schema={schema}
        handledElsewhere={["type", "operations", ...(isFile ? FOR_SERVERS.filter((key) => !present.has(key)) : [])]}
      />
      {schema.properties?.operations && (
        <Operations path={[...path, "operations"]} schema={schema.properties.operations} startOpen={showsOperations} />
      )}
      {type === DATABASE && (environment ?? current) === current && <DatabaseTest name={name} />}
    </div>
  );
}

/** A connection belongs to the pipeline, also when it is edited among the settings of a step. */
export function ConnectionCard(props: ConnectionCardProps): ReactNode {
  return (
    <StepScope value={null}>
      <Card {...props} />
    </StepScope>
  );
}
