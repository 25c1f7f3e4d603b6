// Times the real window. PIPEWRIGHT_BINARIES names the folder of the build, and ORDERS_MB the size of the large file.

import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { Key } from "selenium-webdriver";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { labelled, node } from "../../tests/e2e/support/designer";
import { launch, ROOT } from "../../tests/e2e/support/launch";
import { framesDuring, keyToPaint, percentile, report, scroll } from "./probes";
import { bigGraph, longCellFile, longRun, readOrders, tenSteps, wideFile, writeOrders } from "./workloads";

const MEGABYTES = Number(process.env.ORDERS_MB ?? 2000);
const EDITS = 100;
const FRAMES = 240;
/** Two frames of a 60 Hz display. */
const SMOOTH_MS = 34;
const FIRST_CELL = '.grid [aria-rowindex="2"] [role="gridcell"]';

const reportFrames = (what, frames) =>
  report(`${what}: frame time, 95th percentile`, percentile(frames, 0.95), SMOOTH_MS);

describe("launch", () => {
  const launches = [];
  test("to the start screen", { repeats: 4 }, async () => {
    const designer = await launch();
    launches.push(Date.now() - designer.launchedAt);
  });
  afterAll(() => report("Launch to a usable window, median", percentile(launches, 0.5), 1500));
});

async function showSample(launching, step) {
  const designer = await launch(launching);
  await designer.select(step);
  await designer.choose("Sample size", "1000");
  return designer;
}

describe("a large file", () => {
  let folder, orders;
  beforeAll(() => {
    // The system's temporary folder may be in memory.
    folder = mkdtempSync(join(ROOT, "target/orders-"));
    orders = join(folder, "orders.csv");
    writeOrders(orders, MEGABYTES * 1e6);
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  test("the first preview", async () => {
    const designer = await showSample({ pipeline: { steps: [readOrders(orders.slice(0, -1))] } }, "read");
    await designer.click(labelled("Path"));
    await designer.keys(Key.END);
    report(
      `First preview of 1,000 records of a ${MEGABYTES} MB file`,
      await keyToPaint(designer, "v", FIRST_CELL),
      300,
    );
    await designer.sees(".records-status", "1,000 records");
  });

  test("edits", async () => {
    const designer = await showSample({ pipeline: { steps: tenSteps(orders) } }, "edited");
    await designer.sees(".records-status", "1,000 records");
    expect(await designer.texts('.bottom-panel .tabs .badge[data-tone="error"]')).toEqual([]);
    await designer.click(labelled("Formula for id"));
    await designer.keys(Key.END);
    const waits = [];
    for (let edit = 0; edit < EDITS; edit++) {
      // A digit and its removal, so that each edit gives a sound formula with another result.
      waits.push(await keyToPaint(designer, edit % 2 ? Key.BACK_SPACE : String((edit / 2) % 10), FIRST_CELL));
      expect(await designer.texts(FIRST_CELL).then(([first]) => first)).toBe(
        edit % 2 ? "2" : String(11 + ((edit / 2) % 10)),
      );
      await pause(100);
    }
    report("Edit to repainted grid, 10 steps and 1,000 records, median", percentile(waits, 0.5), 100);
    report("Edit to repainted grid, 10 steps and 1,000 records, 95th percentile", percentile(waits, 0.95), 100);
  });

  test("a drag in a graph of 200 steps", async () => {
    const designer = await launch({ pipeline: bigGraph(orders) });
    await designer.select("s89");
    await designer.find(FIRST_CELL);
    const start = await designer.pointIn(`${node("s89")} strong`);
    const drag = designer.driver
      .actions()
      .move({ ...start, duration: 0 })
      .press();
    for (let move = 1; move <= FRAMES; move++) {
      const [x, y] = [start.x + move / 2, start.y + 40 * Math.sin(move / 12)].map(Math.round);
      drag.move({ x, y, duration: 10 });
    }
    reportFrames("Dragging a step among 200", await framesDuring(designer, () => drag.release().perform()));
    expect((await designer.pointIn(`${node("s89")} strong`)).x).toBeGreaterThan(start.x + FRAMES / 4);
  });

  test("typing during a run", async () => {
    const designer = await launch({ pipeline: { steps: longRun(orders) } });
    await designer.click(".toolbar .run.primary");
    await designer.find(".toolbar .run.danger");
    await designer.with(labelled("Find a step"), (box) => box.click());
    const waits = [];
    const frames = await framesDuring(designer, async () => {
      while (waits.length < EDITS && (await designer.count(".toolbar .run.danger")) > 0) {
        waits.push(await keyToPaint(designer, waits.length % 2 ? Key.BACK_SPACE : "f", labelled("Find a step")));
      }
    });
    expect(waits.length, "keys pressed before the run ended").toBeGreaterThan(4);
    report("During a run: key to paint, 95th percentile", percentile(waits, 0.95), 100);
    report("During a run: longest wait for a frame", Math.max(...frames), 200);
    await expect
      .poll(() => designer.texts(".run-result").then(String), { timeout: 200_000 })
      .toContain("Run succeeded");
  });
});

const reading = (text) => ({
  files: { "in.csv": text },
  pipeline: { steps: [{ id: "read", type: "read_file", path: "in.csv" }] },
});

async function reportScrolling(what, designer, css, by) {
  await designer.driver.manage().setTimeouts({ script: 200_000 });
  const frames = await framesDuring(designer, async () => {
    const { left, top } = await scroll(designer, css, { ...by, frames: FRAMES });
    expect(left + top).toBeGreaterThan(FRAMES);
  });
  reportFrames(what, frames);
}

test("a file of 500 columns", async () => {
  const designer = await showSample(reading(wideFile()), "read");
  await designer.sees(".records-status", "1,000 records · 500 columns");
  await reportScrolling("Scrolling across 500 columns", designer, ".grid", { left: 40 });
  await reportScrolling("Scrolling down 500 columns", designer, ".grid", { top: 20 });
});

test("a cell of 2 MB", async () => {
  const designer = await showSample(reading(longCellFile()), "read");
  await designer.sees(".records-status", "1,000 records");
  await designer.click(`${FIRST_CELL}[data-column="text"]`);
  await designer.keys(Key.ENTER);
  await designer.sees("dialog", "2,097,159 characters");
  await reportScrolling("Scrolling inside a cell of 2 MB", designer, ".whole-value", { top: 60 });
  await designer.keys(Key.ESCAPE);
  await reportScrolling("Scrolling a grid that has it", designer, ".grid", { top: 10 });
});
