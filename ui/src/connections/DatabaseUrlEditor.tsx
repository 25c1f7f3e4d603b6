import { FolderOpen } from "lucide-react";
import { type ReactNode, useState } from "react";
import { bridge } from "../bridge/bridge";
import { asObject, asText, objectOf, patched } from "../document/json";
import { notePending } from "../document/pending";
import { useDocument } from "../document/store";
import { type EditorProps, useSetting } from "../forms/scope";
import { IconButton, NameInput, Select } from "../widgets/controls";
import { Labelled } from "../widgets/surfaces";
import { type DatabaseParts, NO_PARTS, partsOf, splitPassword, SQLITE, urlOf } from "./databaseUrl";
import { freeSecretName, referenceToSecret, storeSecret, useEnvironmentAt, usualSecretName } from "./secrets";

const WHOLE = "url";

const KINDS = [
  ["postgres", "PostgreSQL or AlloyDB"],
  ["mysql", "MySQL or MariaDB"],
  [SQLITE, "SQLite file"],
  [WHOLE, "A URL"],
] as const;

const SYNONYMS: Record<string, string> = { postgresql: "postgres", mariadb: "mysql" };

/** Each box applies once it is left, so that the password never goes to a half-typed host. */
export function DatabaseUrlEditor({ path }: EditorProps): ReactNode {
  const setting = useSetting(path);
  const url = asText(setting.value);
  const [wantsWhole, setWantsWhole] = useState(false);
  const parts = wantsWhole ? undefined : partsOf(url);
  const kind = parts ? (SYNONYMS[parts.scheme] ?? parts.scheme) : WHOLE;

  const change = (changed: Partial<DatabaseParts>): void => setting.set(urlOf({ ...NO_PARTS, ...parts, ...changed }));
  const choose = (scheme: string): void => {
    setWantsWhole(scheme === WHOLE);
    if (scheme === WHOLE || partsOf(url)?.scheme === scheme) return;
    change(scheme === SQLITE || kind === SQLITE ? { ...NO_PARTS, scheme } : { scheme });
  };
  const [connection, environment] = [useSetting(path.slice(0, -1)), useEnvironmentAt(path)];
  // A URL is often pasted with its password, which is to stay out of the file.
  const setWhole = async (text: string): Promise<void> => {
    const [bare, password] = splitPassword(text);
    if (password === undefined) return setting.set(text);
    const name = await freeSecretName(usualSecretName([...path.slice(0, -1), "password"]));
    await storeSecret(name, environment, password);
    connection.set(patched(asObject(connection.value), objectOf({ url: bare, password: referenceToSecret(name) })));
  };
  const browse = async (): Promise<void> => {
    const database = await bridge.choosePath(useDocument.getState().folder, true);
    if (database !== null) change({ database });
  };
  const box = (part: keyof DatabaseParts, label: string, placeholder: string): ReactNode => (
    <NameInput
      {...{ label, placeholder }}
      value={parts?.[part] ?? ""}
      mayBeEmpty
      onCommit={(text) => change({ [part]: text })}
    />
  );
  return (
    <>
      <Select label="Kind of database" value={kind} options={KINDS} onChange={choose} />
      {kind === WHOLE && (
        <NameInput
          label="URL"
          placeholder="postgres://analyst@db.example.com/crm"
          value={url}
          mayBeEmpty
          onCommit={(text) => void notePending(setWhole(text))}
        />
      )}
      {kind === SQLITE && (
        <div className="row">
          {box("database", "Database file", "e.g. shop.db")}
          <IconButton icon={FolderOpen} label="Browse" onClick={() => void browse()} />
        </div>
      )}
      {kind !== WHOLE && kind !== SQLITE && (
        <div className="two-columns">
          <Labelled label="Host">{box("host", "Host", "e.g. db.example.com")}</Labelled>
          <Labelled label="Port">{box("port", "Port", kind === "mysql" ? "3306" : "5432")}</Labelled>
          <Labelled label="Database">{box("database", "Database", "e.g. crm")}</Labelled>
          <Labelled label="User">{box("user", "User", "e.g. analyst")}</Labelled>
        </div>
      )}
    </>
  );
}
