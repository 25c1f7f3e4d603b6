import { create } from "zustand";
import { bridge, messageOf } from "../bridge/bridge";
import type { Found, PortRef, Progress } from "../bridge/contract";
import { currentDraft } from "../document/store";
import { nextSerial, usePreview } from "../preview/store";

/** A search for records that reach some ports. There is one at a time, and it goes on while other steps are shown. */
export interface Finding {
  ports: PortRef[];
  serial: number;
  progress?: Progress;
  found?: Found;
  error?: string;
}

const useLast = create<{ finding: Finding | null }>(() => ({ finding: null }));

let running: AbortController | undefined;

export const stopFinding = (): void => running?.abort();

function forgetFinding(): void {
  stopFinding();
  useLast.setState({ finding: null });
}

// What it found holds only for the pipeline that it was found with.
usePreview.subscribe((now) => now.refreshing && useLast.getState().finding && forgetFinding());

export async function findRecords(ports: PortRef[]): Promise<void> {
  stopFinding();
  running = new AbortController();
  const serial = nextSerial();
  const update = (change: Partial<Finding>): void =>
    useLast.setState(({ finding }) => (finding?.serial === serial ? { finding: { ...finding, ...change } } : {}));
  useLast.setState({ finding: { ports, serial } });
  try {
    update({
      found: await bridge.findRecords(
        currentDraft(),
        serial,
        ports,
        (progress) => update({ progress }),
        running.signal,
      ),
    });
  } catch (error) {
    update({ error: messageOf(error) });
  }
}

export const useFinding = (ports: PortRef[]): Finding | null =>
  useLast(({ finding }) => (JSON.stringify(finding?.ports) === JSON.stringify(ports) ? finding : null));
