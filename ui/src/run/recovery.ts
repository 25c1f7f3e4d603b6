import type { Recovery, RunReport, RunSummary } from "../bridge/contract";
import { type Pipeline, stepsOf, typeOf } from "../document/pipeline";

/** A way to go on from a run. */
export interface Offer {
  title: string;
  help: string;
  recovery: Partial<Recovery>;
  /** It can repeat or destroy something, so `help` is put to the user first. */
  asksFirst?: boolean;
}

const RESUME: Offer = {
  title: "Resume",
  help: "Goes on with the last run, and sends nothing that it delivered.",
  recovery: { resume: true },
};
const START_OVER: Offer = {
  title: "Start over",
  help: "Every record is sent again, also those that an earlier run delivered.",
  recovery: { fresh: true },
  asksFirst: true,
};
const RESEND_DOUBTFUL: Offer = {
  title: "Resend those in doubt",
  help: "The records in doubt are sent again. If the API applied them the first time, it will have them twice.",
  recovery: { resume: true, in_doubt: "resend" },
  asksFirst: true,
};
const SKIP_DOUBTFUL: Offer = {
  title: "Skip those in doubt",
  help: "The run goes on without the records in doubt. If the API did not apply them, it will lack them.",
  recovery: { resume: true, in_doubt: "skip" },
  asksFirst: true,
};
const CONFIRM_DELETES: Offer = {
  title: "Confirm the deletes",
  help: "Every known record that is gone from the input is deleted, although that is more than half of them.",
  recovery: { resume: true, allow_mass_delete: true },
  asksFirst: true,
};
const RESYNC: Offer = {
  title: "Resync",
  help: "Every record counts as changed, and is sent again.",
  recovery: { resync: true },
  asksFirst: true,
};
const resendFailed = (run: number): Offer => ({
  title: "Resend failed",
  help: "Runs again, and sends only the records that failed or were rejected.",
  recovery: { resend: run },
});

const has = (pipeline: Pipeline, type: string): boolean => stepsOf(pipeline).some((step) => typeOf(step) === type);
const shares = (pipeline: Pipeline): boolean =>
  stepsOf(pipeline).some((step) => step.get("template") === "transform-share-rest");
const keepsLedger = (pipeline: Pipeline): boolean => has(pipeline, "write_http") || shares(pipeline);
const remembersRecords = (pipeline: Pipeline): boolean => has(pipeline, "detect_changes");
export const remembersDeliveries = (pipeline: Pipeline): boolean => shares(pipeline) || remembersRecords(pipeline);

/** The ways on from the latest run. One that was killed has no report, and one that was turned away no summary. */
export function offersAfter(pipeline: Pipeline, report: RunReport | null, summary: RunSummary | undefined): Offer[] {
  const error = report?.failure?.error;
  const names = (flag: string): boolean => report?.failure?.resolution?.includes(flag) ?? false;
  const occurred = (outcome: string): boolean =>
    Object.values(report?.steps ?? {}).some(({ outcomes }) => outcomes[outcome]);
  if (error === "Too many deletes") return [CONFIRM_DELETES];
  if (error === "Unfinished run") return [RESUME, START_OVER];
  if (error === "Input changed" || names("--fresh")) return [START_OVER];
  if (error === "Request in doubt" || error === "Records in doubt") return [RESEND_DOUBTFUL, SKIP_DOUBTFUL];
  if (!summary) return names("--resume") ? [RESUME] : [];

  const offers: Offer[] = [];
  if (keepsLedger(pipeline)) {
    if (summary.status !== "succeeded") offers.push(RESUME, START_OVER);
    else if (occurred("failed") || occurred("rejected")) offers.push(resendFailed(summary.id));
    if (occurred("in_doubt")) offers.push(RESEND_DOUBTFUL, SKIP_DOUBTFUL);
  }
  if (remembersRecords(pipeline) && summary.status === "succeeded") offers.push(RESYNC);
  return offers;
}

const quoted = ({ title }: Offer): string => `“${title}”`;

/** Longer phrases come first, as they hold the shorter. */
const BUTTON_FOR_FLAGS: [string, string][] = [
  ["`--resume` and `--in-doubt resend`", quoted(RESEND_DOUBTFUL)],
  ["`--in-doubt resend`", quoted(RESEND_DOUBTFUL)],
  ["`--in-doubt skip`", quoted(SKIP_DOUBTFUL)],
  ["`--resume --allow-mass-delete`", quoted(CONFIRM_DELETES)],
  ["`--resume`", quoted(RESUME)],
  ["`enable_deletes`", "“Send deletes”"],
  ["`attach_based_on`", "“Remember what was read”"],
  ["`--fresh`", quoted(START_OVER)],
  ["`--resync`", quoted(RESYNC)],
  ["`pipewright runs show`", "“To look at”"],
];

/** Messages name the runner's flags. The window has a button for each. */
export const withButtonNames = (text: string): string =>
  BUTTON_FOR_FLAGS.reduce((so, [flags, button]) => so.replaceAll(flags, button), text);

/** Run state is known by the file's name and folder. This says what a copy under another lacks, if that matters. */
export function stateLeftBehind(pipeline: Pipeline, latest: RunSummary): string | undefined {
  const lack = shares(pipeline)
    ? "Share datasets stay in the old folder."
    : keepsLedger(pipeline) && latest.status !== "succeeded"
      ? "The last run is unfinished, and only the earlier file can resume it."
      : remembersRecords(pipeline) &&
        "This file does not know which records were delivered before, so its first run counts them all as new.";
  return lack
    ? `${lack} A run that would add the same records again is refused until you choose “Start over”.`
    : undefined;
}
