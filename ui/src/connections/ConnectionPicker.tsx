import type { ReactNode } from "react";
import { catalogue } from "../catalogue/store";
import { asObject, asText } from "../document/json";
import { edit, useDocument } from "../document/store";
import { type EditorProps, useSetting, useStepId, withSetting } from "../forms/scope";
import { AddButton, Select } from "../widgets/controls";
import { connectionsOf, SANDBOX, withNewConnection } from "./connections";

export function ConnectionPicker({ path, schema, label }: EditorProps): ReactNode {
  const step = useStepId();
  const setting = useSetting(path);
  const wanted = schema["x-connection"] ?? "http";
  const isApi = wanted === "http";
  const suits = (type: unknown): boolean => type === wanted || (isApi && type === SANDBOX);
  const all = useDocument((state) => connectionsOf(state.pipeline));
  const connections = new Map([...all].filter(([, connection]) => suits(asObject(connection).get("type"))));
  const chosen = asText(setting.value);
  const sandbox = [...connections].find(([, connection]) => asObject(connection).get("type") === SANDBOX)?.[0];
  const create = (type: string): void =>
    edit((pipeline) => {
      const [extended, name] = withNewConnection(pipeline, type);
      return withSetting(extended, step, path, name);
    });
  const options = [...connections.keys()].map(
    (name) => [name, name === sandbox && name !== SANDBOX ? `${name} (the sandbox)` : name] as const,
  );
  return (
    <>
      {connections.size > 0 && (
        <Select
          label={label}
          value={chosen}
          options={chosen === "" ? [["", "Choose a connection"], ...options] : options}
          onChange={setting.set}
        />
      )}
      <div className="row wrap">
        {isApi && chosen !== sandbox && (
          <button className="button" onClick={() => (sandbox === undefined ? create(SANDBOX) : setting.set(sandbox))}>
            Use the sandbox
          </button>
        )}
        {catalogue()
          .connections.filter(({ type }) => type === wanted)
          .map(({ type, title }) => (
            <AddButton
              key={type}
              onClick={() => create(type)}
            >{`New ${title.replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase())}`}</AddButton>
          ))}
      </div>
    </>
  );
}
