import { type ReactNode, useState } from "react";
import { jinjaSpellings, keyFields } from "../code/jinja";
import { asObject, asText, type JsonObject, objectOf, type Path, withEntry, withKeyRenamed } from "../document/json";
import { RemoveButton } from "../forms/collections";
import { blankOf, type Schema, valuesOf } from "../forms/schema";
import { SchemaForm } from "../forms/SchemaForm";
import { useSetting } from "../forms/scope";
import { problemsAt, useProblems } from "../problems/problems";
import { Input, NameInput } from "../widgets/controls";
import { Fold, Labelled, Prose } from "../widgets/surfaces";

/** The four that share looks for, as most APIs have them. */
async function usualOperations(collection: string): Promise<JsonObject> {
  const all = `/${collection.trim().replace(/^\/+|\/+$/g, "")}`;
  const key = [...(await jinjaSpellings(keyFields())).values()];
  const one = [all, ...(key.length > 0 ? key : ["entity.id"]).map((part) => `{{ ${part} }}`)].join("/");
  return objectOf({
    lookup: objectOf({ method: "GET", url: one }),
    insert: objectOf({ method: "POST", url: all }),
    update: objectOf({ method: "PATCH", url: one }),
    delete: objectOf({ method: "DELETE", url: one }),
  });
}

function UsualFour({ onAdd }: { onAdd: (operations: JsonObject) => void }): ReactNode {
  const [collection, setCollection] = useState("");
  const add = (): void => void (collection.trim() !== "" && usualOperations(collection).then(onAdd));
  return (
    <Labelled label="Start with lookup, insert, update and delete for the records at">
      <div className="row">
        <Input
          label="Address of the records"
          className="mono"
          placeholder="e.g. /deals"
          value={collection}
          onChange={setCollection}
          onKeyDown={({ key }) => key === "Enter" && add()}
        />
        <button className="button" disabled={collection.trim() === ""} onClick={add}>
          Add these
        </button>
      </div>
    </Labelled>
  );
}

interface OperationsProps {
  /** Of the connection's `operations`. */
  path: Path;
  schema: Schema;
  startOpen?: boolean;
}

export function Operations({ path, schema, startOpen }: OperationsProps): ReactNode {
  const setting = useSetting(path);
  const operations = asObject(setting.value);
  const problems = useProblems();
  const [added, setAdded] = useState<string>();
  const hasProblem = (at: Path): boolean => problemsAt(problems, null, at).some(({ severity }) => severity === "error");
  const refuse = (name: string): string | undefined =>
    operations.has(name) ? "Another operation has that name." : undefined;
  const add = (name: string): void => {
    setAdded(name);
    setting.set(withEntry(operations, name, blankOf(valuesOf(schema))));
  };
  const rename = (from: string, to: string): void => {
    setAdded(to);
    setting.set(withKeyRenamed(operations, from, to));
  };
  return (
    <div className="operations" data-setting={path.join("/")}>
      <Fold
        title="Operations"
        remark={[...operations.keys()].join(", ")}
        startOpen={startOpen}
        holdOpen={hasProblem(path)}
      >
        {operations.size === 0 && (
          <>
            <p className="help">
              <Prose text={schema.description ?? ""} />
            </p>
            <UsualFour onAdd={setting.set} />
          </>
        )}
        {[...operations].map(([name, operation]) => (
          <div key={name} className="operation" data-setting={[...path, name].join("/")}>
            <Fold
              title={name}
              remark={`${asText(asObject(operation).get("method"))} ${asText(asObject(operation).get("url"))}`}
              startOpen={name === added}
              holdOpen={hasProblem([...path, name])}
            >
              <div className="row">
                <NameInput label="Name of operation" value={name} refuse={refuse} onCommit={(to) => rename(name, to)} />
                <RemoveButton
                  name={`operation ${name}`}
                  onClick={() => setting.set(operations.size > 1 ? withEntry(operations, name, undefined) : undefined)}
                />
              </div>
              <SchemaForm path={[...path, name]} schema={valuesOf(schema)} />
            </Fold>
          </div>
        ))}
        <NameInput
          label="Add an operation"
          placeholder="+ Name a new operation, then Enter"
          value=""
          refuse={refuse}
          onCommit={add}
        />
      </Fold>
    </div>
  );
}
