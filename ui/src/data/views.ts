import type { NoteKind, StepOverview } from "../bridge/contract";
import { ERRORS, MAIN } from "../document/pipeline";
import { deliveredBy } from "../run/counts";
import { capitalised } from "../widgets/words";

/** One thing that the data panel can show of a step: the records of a port, or else its notes of one kind. */
export type View = { key: string; title: string; count: number } & ({ port: string } | { notes: NoteKind });

export const INPUT = "$input";

/** These come after the ports that the user named, as on the canvas. */
const LAST_PORTS = ["otherwise", ERRORS];

/** The views of a step, but for its input. What a writer would send stands in for its main port. */
export function viewsOf({ ports, note_counts, counts }: StepOverview, isWriter: boolean, wanted: string): View[] {
  const { request = 0, output = 0, rule = 0, log = 0 } = note_counts;
  const passed = { title: "Output", count: ports[MAIN]?.total ?? 0, port: MAIN };
  const views: View[] = isWriter && request + output > 0 ? [] : [{ key: MAIN, ...passed }];
  const mainOr = (key: string): string => (views.length === 0 ? MAIN : key);
  if (request > 0) views.push({ key: mainOr("$requests"), title: "Would send", count: request, notes: "request" });
  if (output > 0)
    views.push({ key: mainOr("$outputs"), title: "Would write", count: deliveredBy(counts), notes: "output" });
  if (isWriter && request > 0) views.push({ key: "$passed", ...passed });
  const rankOf = (port: string): number => LAST_PORTS.indexOf(port);
  for (const [port, { total }] of Object.entries(ports).toSorted(([a], [b]) => rankOf(a) - rankOf(b))) {
    const isHidden = port === MAIN || (port === ERRORS && total === 0 && wanted !== ERRORS);
    if (!isHidden) views.push({ key: port, title: capitalised(port), count: total, port });
  }
  if (rule > 0) views.push({ key: "$rules", title: "Rules fired", count: rule, notes: "rule" });
  if (log > 0) views.push({ key: "$logs", title: "Log", count: log, notes: "log" });
  return views;
}
