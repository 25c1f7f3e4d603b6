// The window's side of `benches/wide.py --designer`. It takes a case as a line of JSON, and answers with its figures.

import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import { labelled } from "../../tests/e2e/support/designer";
import { launch } from "../../tests/e2e/support/launch";
import { pressToPaint } from "./probes";

const SOCKET = process.env.PIPEWRIGHT_CASES;
const CONFIRM = "dialog:has(.dry-pass) footer button:last-child:enabled";
const RECORDS = '.pane :is([role="gridcell"], .request)';
/** Memory that a window has kept beyond this would hide the peak of the next case, so it is opened anew. */
const MOST_KEPT_MB = 64;

function megabytes({ pid }, measure) {
  const [, kibibytes] = new RegExp(`${measure}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"));
  return (kibibytes * 1024) / 1e6;
}

async function close(designer) {
  await designer.click(labelled("New"));
  await designer.find(".recent[title]");
}

/** A window on its start screen, where the file is the one recent pipeline. */
async function windowFor({ file, step }) {
  const designer = await launch({ open: file });
  await designer.select(step);
  await designer.choose("Sample size", "1000");
  await close(designer);
  return Object.assign(designer, { atStart: megabytes(designer, "VmRSS") });
}

const allow = (designer, minutes) => designer.driver.manage().setTimeouts({ script: minutes * 60_000 });

async function timePreview(designer, step) {
  await allow(designer, 2);
  const checked = 'main:has(.step-node) .bottom-panel[aria-busy="false"]';
  const opening = await pressToPaint(designer, () => designer.click(".recent[title]"), checked);
  if ((await designer.count('.banner[data-tone="warning"]')) > 0) {
    await designer.agree();
    await close(designer);
    return timePreview(designer, step);
  }
  const showing = await pressToPaint(designer, () => designer.select(step), `${RECORDS}, .panes .hint`);
  expect(await designer.texts('.panes .hint, .step-node[data-tone="error"]'), "a preview").toEqual([]);
  return { opening, showing };
}

async function timeRun(designer, records) {
  await allow(designer, 120);
  const timeOf = (button, css) =>
    pressToPaint(designer, () => designer.click(button), css, "^Run (succeeded|failed|not started|now|anyway)$");
  const first = await timeOf(".toolbar .run.primary", `.run-result, ${CONFIRM}`);
  const milliseconds = (await designer.count(CONFIRM)) > 0 ? await timeOf(CONFIRM, ".run-result") : first;
  const outcome = await designer.texts('.run-result, .problem-row, [data-step="read"] [data-outcome="input"]');
  expect([outcome[0], outcome.at(-1)], outcome.join(" ")).toEqual(["Run succeeded", records.toLocaleString("en-US")]);
  return milliseconds;
}

/** Linux then counts the peak from now on. */
const resetPeak = ({ pid }) => writeFileSync(`/proc/${pid}/clear_refs`, "5");

async function visit(designer, { step, records }) {
  resetPeak(designer);
  const preview = await timePreview(designer, step);
  const [ofPreview, before] = [megabytes(designer, "VmHWM"), megabytes(designer, "VmRSS")];
  resetPeak(designer);
  const run = await timeRun(designer, records);
  const ofRun = megabytes(designer, "VmHWM");
  await close(designer);
  return { ...preview, run, megabytes: Math.max(ofPreview, ofRun), added_megabytes: ofRun - before };
}

test.runIf(SOCKET)("the cases of wide.py", { timeout: 0 }, async () => {
  const socket = connect(SOCKET);
  let designer;
  async function discardWindow() {
    // It may have crashed already.
    await designer?.kill().catch(() => {});
    designer = undefined;
  }
  for await (const line of createInterface({ input: socket })) {
    const wanted = JSON.parse(line);
    let answer;
    try {
      designer ??= await windowFor(wanted);
      answer = await visit(designer, wanted);
      if (megabytes(designer, "VmRSS") > designer.atStart + MOST_KEPT_MB) await discardWindow();
    } catch ({ message }) {
      answer = { error: message };
      await discardWindow();
    }
    socket.write(`${JSON.stringify(answer)}\n`);
  }
});
