import type { ReactNode } from "react";
import { asObject, asText, type Path } from "../document/json";
import { useDocument } from "../document/store";
import { KeyedRows } from "../forms/collections";
import { readLiteral, writeLiteral } from "../forms/literal";
import { useSetting } from "../forms/scope";
import { ValueEditor } from "../forms/ValueEditor";
import { ProblemsAt } from "../problems/ProblemsAt";
import { NameInput } from "../widgets/controls";

/** One that a connection uses may be a host, and so applies once it is whole, as the connection's own address does. */
export function ParamValue({ path, name, label }: { path: Path; name: string; label: string }): ReactNode {
  const setting = useSetting(path);
  const isOfConnection = useDocument(({ pipeline }) =>
    ["connections", "environments"].some((key) => asText(pipeline.get(key)).includes(`\${${name}}`)),
  );
  if (!isOfConnection) return <ValueEditor path={path} label={label} />;
  const commit = (text: string): void => setting.set(readLiteral(text));
  return <NameInput label={label} value={writeLiteral(setting.value)} mayBeEmpty onCommit={commit} />;
}

export function ParamsPanel(): ReactNode {
  const environment = useDocument((state) => state.environment);
  const names = [...asObject(useSetting(["params"]).value).keys()];
  const overrides = asObject(useSetting(["environments", environment, "params"]).value);
  return (
    <div className="stack snug">
      <p className="help">
        Values that change from run to run, such as a file or a month. Write <code>{"${name}"}</code> in a setting, or{" "}
        <code>params.name</code> in a formula.
      </p>
      <KeyedRows
        path={["params"]}
        noun="parameter"
        blank=""
        renderValue={(at, name) => (
          <>
            <ParamValue path={at} name={name} label={name} />
            {overrides.has(name) && (
              <p className="help">
                In {environment} it is <code>{writeLiteral(overrides.get(name))}</code>.
              </p>
            )}
          </>
        )}
      />
      <ProblemsAt path={["params"]} except={names} />
    </div>
  );
}
