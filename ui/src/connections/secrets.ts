import { create } from "zustand";
import { bridge } from "../bridge/bridge";
import type { Environment } from "../bridge/contract";
import { type Path, unusedName } from "../document/json";
import { ENVIRONMENTS, useDocument } from "../document/store";
import { refreshPreview } from "../preview/store";

/** Counts the changes to stored values, so that what rests on a secret can be asked again. */
export const useSecretsStored = create(() => 0);

function announce(): void {
  useSecretsStored.setState((count) => count + 1, true);
  refreshPreview();
}

export async function storeSecret(name: string, environment: Environment, value: string): Promise<void> {
  await bridge.storeSecret(name, environment, value);
  announce();
}

export async function removeSecret(name: string, environment: Environment): Promise<void> {
  await bridge.removeSecret(name, environment);
  announce();
}

export const referenceToSecret = (name: string): string => `\${secret:${name}}`;

/** Such as `API_TOKEN`, for the setting of a connection at `path`. */
export const usualSecretName = (path: Path): string =>
  `${path[path.indexOf("connections") + 1]}_${path.at(-1)}`.toUpperCase().replace(/\W/g, "_");

/** Whose value is typed at `path`. In an environment's own connection it is that one's, whichever the toolbar has. */
export const useEnvironmentAt = ([section, name]: Path): Environment =>
  useDocument(
    ({ environment }) => ENVIRONMENTS.find((own) => section === "environments" && own === name) ?? environment,
  );

/** Pipelines that use one name share its value, so a new secret must not take a name that has one in any environment. */
export async function freeSecretName(base: string, taken: string[] = []): Promise<string> {
  const name = unusedName(base, (own) => taken.includes(own));
  const places = await Promise.all(ENVIRONMENTS.map((environment) => bridge.secretPlace(name, environment)));
  return places.some(Boolean) ? freeSecretName(base, [...taken, name]) : name;
}
