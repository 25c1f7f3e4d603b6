import { KeyRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import { bridge } from "../bridge/bridge";
import type { SecretPlace } from "../bridge/contract";
import { useAnswer } from "../bridge/useAnswer";
import { asText } from "../document/json";
import { type EditorProps, useSetting } from "../forms/scope";
import { Input, NameInput } from "../widgets/controls";
import { Notice } from "../widgets/surfaces";
import {
  freeSecretName,
  referenceToSecret,
  storeSecret,
  useEnvironmentAt,
  useSecretsStored,
  usualSecretName,
} from "./secrets";

const PLACE_WORDS: Record<SecretPlace, string> = {
  keychain: "kept in the system keychain",
  memory: "held in memory until this window closes, because no system keychain is available",
};

const refuseName = (name: string): string | undefined =>
  /^[A-Za-z_]\w*$/.test(name) ? undefined : "Use letters, digits and underscores.";

/** The file holds only the secret's name. Its value goes to the shell, and never comes back. */
export function SecretEditor({ path, label }: EditorProps): ReactNode {
  const setting = useSetting(path);
  const environment = useEnvironmentAt(path);
  const written = asText(setting.value);
  const named = /^\$\{secret:([^}]+)\}$/.exec(written)?.[1];
  const usual = usualSecretName(path);
  const [value, setValue] = useState("");
  const { answer: place } = useAnswer(`${useSecretsStored()} ${environment} ${named}`, async () =>
    named === undefined ? null : bridge.secretPlace(named, environment),
  );

  const refer = (to: string): void => setting.set(referenceToSecret(to));
  const store = async (secret: string): Promise<void> => {
    if (secret === "") return;
    const name = named ?? (await freeSecretName(usual));
    await storeSecret(name, environment, secret);
    setValue("");
    if (named === undefined) refer(name);
  };

  return (
    <>
      {written !== "" && !written.includes("${") && (
        <Notice tone="warning">
          This value is written in the file, where anyone who has the file can read it.
          <button className="link" onClick={() => void store(written)}>
            Make it a secret
          </button>
        </Notice>
      )}
      <div className="row">
        <Input
          label={`${label} for ${environment}`}
          type="password"
          value={value}
          placeholder={place ? "Replace the value" : `Value for ${environment}`}
          onChange={setValue}
          onKeyDown={({ key }) => key === "Enter" && void store(value)}
        />
        <button className="button" disabled={value === ""} onClick={() => void store(value)}>
          Store
        </button>
      </div>
      <div className="row">
        <KeyRound className="muted" />
        <span className="help tight-label">Its name in the file</span>
        <NameInput
          label={`Name of the secret for ${label}`}
          value={named ?? ""}
          placeholder={usual}
          refuse={refuseName}
          onCommit={refer}
        />
      </div>
      <p className="help" role="status">
        {place
          ? `The value for ${environment} is ${PLACE_WORDS[place]}.`
          : `No value is stored for ${environment}. The file holds only the name.`}
      </p>
    </>
  );
}
