import type { Departure, Trail, TrailVisit } from "../bridge/contract";
import { ERRORS, MAIN } from "../document/pipeline";
import type { Wire } from "../document/wiring";
import { capitalised, formatCount } from "../widgets/words";

/** A record is known by the source step that read it and its number there. */
export interface RecordRef {
  source: string;
  id: number;
}

export interface Visit extends TrailVisit {
  /** The wires that the record came in by. */
  via: Wire[];
  /** The step could not be previewed, so the trail ends here. */
  blocked: boolean;
}

const NOT_PREVIEWED = {
  arrivals: [],
  is_looked_up: false,
  departures: [],
  departed: 0,
  reckonings: [],
  notes: [],
  places: [],
  dependence: null,
  is_unsure: false,
  stops_on_error: false,
  blocked: true,
};

/** The visits on the wires of the canvas, and after them the steps that the record would reach but that did not run. */
export function journeyOf({ visits, previewed }: Trail, wires: Wire[]): Visit[] {
  const leavesBy = (wire: Wire): boolean =>
    visits.some(({ step, departures }) => step === wire.step && departures.some(({ port }) => port === wire.port));
  const taken = wires.filter(leavesBy);
  const into = (step: string): Wire[] => taken.filter(({ to }) => to === step);
  const blocked = new Set(taken.map(({ to }) => to).filter((step) => !previewed.includes(step)));
  return [
    ...visits.map((visit) => ({ ...visit, via: into(visit.step), blocked: false })),
    ...[...blocked].map((step) => ({ ...NOT_PREVIEWED, step, via: into(step) })),
  ];
}

const areTwins = (one: Departure, other: Departure): boolean =>
  one !== other && one.arrival === other.arrival && !one.refusal && !other.refusal;

/** A route sends a record out of its own port and the main one, which is one departure to the user. */
export const shownDepartures = ({ departures }: Visit): Departure[] =>
  departures.filter((one) => one.port !== MAIN || !departures.some((it) => it.port !== MAIN && areTwins(one, it)));

/** Whether it left by a side port only. */
export const isDiverted = ({ departures }: Visit, one: Departure): boolean =>
  one.port !== MAIN && !departures.some((other) => other.port === MAIN && areTwins(one, other));

const KINDS = ["added", "changed", "renamed", "removed"];
const PORT_WORDS: Record<string, string> = { [ERRORS]: "Failed", duplicates: "Duplicate", otherwise: "No route" };

/** What happened at a step, in a few words. */
export function summaryOf(visit: Visit): string {
  const { arrivals, notes, departed } = visit;
  const [first, ...others] = shownDepartures(visit);
  if (visit.blocked) return "Not previewed";
  if (visit.is_looked_up) return "Looked up in";
  if (!first) return "Nothing came out";
  if (others.length > 0 && arrivals.length < 2) return `Became ${formatCount(departed)} records`;
  const onward = [first, ...others].filter((departure) => !isDiverted(visit, departure)).length;
  if (others.length > 0 && onward <= others.length) return `${onward} of ${others.length + 1} go on`;
  if (isDiverted(visit, first)) return PORT_WORDS[first.port] ?? capitalised(first.port);
  if (first.port !== MAIN) return `Leaves by ${first.port}`;
  if (notes.some(({ kind }) => kind === "request")) return "Would be sent";
  if (notes.some(({ kind }) => kind === "output")) return "Would be written";
  if (arrivals.length === 0) return "Read";
  if (visit.dependence === "group") return "Part of a group";
  const counts = KINDS.flatMap((kind) => {
    const count = first.fields.filter(({ change }) => change === kind).length;
    return count > 0 ? `${count} ${kind}` : [];
  });
  return counts.join(", ") || "Unchanged";
}
