import type { Failure, Note, Preview } from "../bridge/contract";
import { ERRORS, MAIN } from "../document/pipeline";
import { inFlowOrder, type Wire } from "../document/wiring";
import { cellAt, type Fields, fieldsIn } from "../preview/cells";
import { capitalised } from "../widgets/words";
import { diffFields, type FieldChange } from "./diff";

/** A record is known by the source step that read it and its number there. */
export interface RecordRef {
  source: string;
  id: number;
}

export interface Departure {
  port: string;
  changes: FieldChange[];
  /** Why the record was rejected or failed, and what to do about it. */
  reason?: string;
  resolution?: string;
}

export interface Visit {
  step: string;
  /** The wires that the record came in by. */
  via: Wire[];
  arrived: Fields | undefined;
  departures: Departure[];
  notes: Note[];
  failure: Failure | null;
  /** The step could not be previewed, so the trail ends here. */
  blocked: boolean;
}

function departureOf(port: string, fields: Fields, arrived: Fields | undefined): Departure {
  const original = port === ERRORS || port === "rejected" ? fieldsIn(cellAt(fields, "original")) : undefined;
  const text = (key: string): string | undefined => {
    const cell = cellAt(fields, key);
    return original && typeof cell === "string" ? cell : undefined;
  };
  const record = original ?? fields;
  return {
    port,
    changes: diffFields(arrived ?? record, record),
    reason: text("reason"),
    resolution: text("resolution"),
  };
}

/** Every step that one record reaches, in the order it reaches them. */
export function journeyOf(record: RecordRef, preview: Preview, ids: string[], wires: Wire[]): Visit[] {
  const isIt = ({ source, id }: RecordRef): boolean => source === record.source && id === record.id;
  const rowsAt = (step: string, port: string): Fields[] =>
    (preview.steps[step]?.ports[port]?.rows ?? []).filter(isIt).map((row) => row.fields);

  return inFlowOrder(ids, wires).flatMap((step): Visit[] => {
    const sample = preview.steps[step];
    const via = wires.filter((wire) => wire.to === step && rowsAt(wire.step, wire.port).length > 0);
    const arrivals = via.flatMap((wire) => rowsAt(wire.step, wire.port));
    const departures = Object.keys(sample?.ports ?? {}).flatMap((port) => {
      const rows = rowsAt(step, port);
      return rows.map((row, at) => departureOf(port, row, arrivals[rows.length === arrivals.length ? at : 0]));
    });
    if (via.length === 0 && departures.length === 0) return [];
    const notes = sample?.notes.filter(isIt) ?? [];
    return [{ step, via, arrived: arrivals[0], departures, notes, failure: sample?.failure ?? null, blocked: !sample }];
  });
}

/** What happened at a step, in a few words. */
export function summaryOf({ via, departures, notes, blocked }: Visit): string {
  const [first] = departures;
  if (blocked) return "Not previewed";
  if (first && first.port !== MAIN) return first.port === ERRORS ? "Failed" : capitalised(first.port);
  if (notes.some(({ kind }) => kind === "request")) return "Would be sent";
  if (notes.some(({ kind }) => kind === "output")) return "Would be written";
  if (!first) return "Nothing came out";
  if (via.length === 0) return "Read";
  if (departures.length > 1) return `Became ${departures.length} records`;
  const counts = ["added", "changed", "renamed", "removed"].flatMap((kind) => {
    const count = first.changes.filter(({ change }) => change === kind).length;
    return count > 0 ? `${count} ${kind}` : [];
  });
  return counts.join(", ") || "Unchanged";
}
