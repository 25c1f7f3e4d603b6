import { KeyRound, Trash2, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { bridge } from "../bridge/bridge";
import type { SecretStanding } from "../bridge/contract";
import { useSteadyAnswer } from "../bridge/useSteadyAnswer";
import { currentDraft, useDocument } from "../document/store";
import { ask, attempt } from "../files/dialogs";
import { IconButton, Input } from "../widgets/controls";
import { Hint, Notice } from "../widgets/surfaces";
import { removeSecret, storeSecret, useSecretsStored } from "./secrets";

const PLACE_WORDS = { keychain: "In the keychain", memory: "In memory" };

function Standing({ name, standing }: { name: string; standing: SecretStanding }): ReactNode {
  const { environment, is_needed: isNeeded, place } = standing;
  const isCurrent = useDocument((state) => state.environment === environment);
  const [typed, setTyped] = useState<string | null>(null);
  const store = async (): Promise<void> => {
    if (!typed) return;
    await storeSecret(name, environment, typed);
    setTyped(null);
  };
  const remove = (): Promise<boolean> =>
    attempt("The secret was not removed", async () => {
      const message = `Every pipeline on this computer that names \`${name}\` loses its value in ${environment}.`;
      const answer = await ask({ kind: "confirm", title: "Remove the value?", message, action: "Remove" });
      if (answer === "confirm") await removeSecret(name, environment);
      return answer === "confirm";
    });
  return (
    <div className="row secret-standing" data-standing={environment}>
      <span aria-current={isCurrent}>{environment}</span>
      {typed === null ? (
        <>
          <span className="badge" data-tone={place ? "ready" : isNeeded && isCurrent ? "warning" : undefined}>
            {place ? PLACE_WORDS[place] : isNeeded ? "Not set" : "Not needed"}
          </span>
          <button
            className="link trailing"
            aria-label={`${place ? "Replace" : "Set"} ${name} for ${environment}`}
            onClick={() => setTyped("")}
          >
            {place ? "Replace" : "Set"}
          </button>
          {place && (
            <IconButton icon={Trash2} label={`Remove ${name} from ${environment}`} onClick={() => void remove()} />
          )}
        </>
      ) : (
        <>
          <Input
            label={`${name} for ${environment}`}
            type="password"
            autoFocus
            value={typed}
            onChange={setTyped}
            onKeyDown={({ key }) => (key === "Escape" ? setTyped(null) : key === "Enter" && void store())}
          />
          <button className="button" disabled={typed === ""} onClick={() => void store()}>
            Store
          </button>
          <IconButton icon={X} label="Cancel" onClick={() => setTyped(null)} />
        </>
      )}
    </div>
  );
}

export function SecretsPanel(): ReactNode {
  useDocument((state) => state.pipeline);
  const draft = currentDraft();
  // The last list stays while the next is fetched, so that a value being typed is not lost.
  const { answer: list, error } = useSteadyAnswer(`${useSecretsStored()} ${draft.text}`, () => bridge.secrets(draft));
  if (error) return <Notice tone="error">{error}</Notice>;
  if (!list) return null;
  return (
    <>
      {!list.has_keychain && (
        <Notice tone="warning">
          No system keychain answers, so values are held in memory until this window closes.
        </Notice>
      )}
      {list.secrets.length === 0 ? (
        <Hint icon={KeyRound} title="No secrets are needed">
          Give a connection a token or a password, or write <code>{"${secret:NAME}"}</code> in a request.
        </Hint>
      ) : (
        <p className="help">
          The file holds only the names. A value is never shown again, and serves every pipeline here that names it.
        </p>
      )}
      {list.secrets.map(({ name, used_by: users, standings }) => (
        <section key={name} className="card secret" aria-label={name}>
          <div className="row">
            <KeyRound className="muted" />
            <strong className="mono clip">{name}</strong>
            <span className="muted clip trailing">used by {users.join(", ")}</span>
          </div>
          {standings.map((standing) => (
            <Standing key={standing.environment} name={name} standing={standing} />
          ))}
        </section>
      ))}
    </>
  );
}
