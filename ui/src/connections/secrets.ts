import { create } from "zustand";
import { bridge } from "../bridge/bridge";
import type { Environment } from "../bridge/contract";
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
