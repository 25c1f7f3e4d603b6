import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { labelled } from "./support/designer";
import { launch, ROOT } from "./support/launch";
import { keyboardFaults } from "./support/reach";

/** The reference has an example of every step, so a new step is checked without a line here. */
function examples() {
  const sections = readFileSync(join(ROOT, "docs/steps.md"), "utf8").split(/^## /m);
  return sections.flatMap((section) => {
    const [, type, settings, input] =
      /^`(\w+)`.*?```json\n(.*?)```(?:\s+In:\s+```text\n(.*?)```)?/s.exec(section) ?? [];
    if (!type) return [];
    const step = { ...JSON.parse(settings), id: type, type };
    if (/^read_|^inline$/.test(type)) return [step];
    const source = {
      id: `${type}_input`,
      type: "inline",
      records: input
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
    };
    return [source, { ...step, from: source.id, ...(step.with && { with: source.id }) }];
  });
}

const isSettled = (designer) => expect.poll(() => designer.count('[aria-busy="true"], [data-reading="true"]')).toBe(0);

async function check(designer, css, what) {
  await isSettled(designer);
  // What arrives in the middle of a walk is reached by the next.
  await expect.poll(() => keyboardFaults(designer, css), { message: what }).toEqual([]);
}

async function goTo(designer, name) {
  await designer.chord(Key.CONTROL, Key.SHIFT, "p");
  await designer.find("dialog.picker");
  await designer.keys(name, Key.ENTER);
  await designer.find(`.step-node[aria-label^="${name},"]:is(.selected > *)`);
}

async function unfold(designer) {
  const closed = '.inspector .fold-title[aria-expanded="false"]';
  while ((await designer.count(closed)) > 0) await designer.with(closed, (fold) => fold.sendKeys(Key.ENTER));
}

test("every control of every step's form has a name, is reached by Tab and shows its focus", async () => {
  const share = { id: "share", type: "template", from: "inline", template: "transform-share-rest" };
  const own = { ...share, id: "own", template: [{ type: "rest", system: "sandbox", operation: "close" }] };
  const steps = [...examples(), { ...share, properties: { rest_system: "sandbox" } }, own];
  const connections = { sandbox: { type: "sandbox" }, shop: { type: "sql", url: "sqlite:shop.db" } };
  const files = { "stock.csv": "sku,price,counted\nK7,1.50,2026-03-02\n" };
  const checked = steps.filter(({ id }) => !id.endsWith("_input"));
  expect(checked.length).toBeGreaterThan(31);
  // A number is quicker to type than an id.
  checked.forEach((step, place) => (step.name = String(place)));
  const designer = await launch({ files, pipeline: { connections, steps } });
  for (const { id, name } of checked) {
    await goTo(designer, name);
    await isSettled(designer);
    await unfold(designer);
    await check(designer, ".inspector", id);
  }
});

test("so does every control of every panel and dialog", async () => {
  const designer = await launch();
  await check(designer, ".app", "the start screen");
  await designer.look("start");
  await designer.click('[data-example="parts-to-api"]');
  await designer.find('.grid [role="gridcell"]');
  await check(designer, ".app", "the window");

  const checkTabs = async (list, panel) => {
    for (let place = 1; place <= (await designer.count(`${list} > [role="tab"]`)); place++) {
      await designer.click(`${list} > [role="tab"]:nth-child(${place})`);
      await check(designer, panel, `tab ${place} of ${list}`);
    }
  };
  const checkDialog = async (what, sign = "dialog") => {
    await designer.find(sign);
    await check(designer, "dialog", what);
    await designer.keys(Key.ESCAPE);
    await expect.poll(() => designer.count("dialog")).toBe(0);
    expect(await designer.count(":focus"), `the focus after ${what}`).toBe(1);
  };

  await designer.click('.grid [role="gridcell"]');
  await designer.chord(Key.ALT, Key.ARROW_DOWN);
  await checkDialog("a column's menu");
  await designer.keys(Key.ENTER);
  await checkDialog("a value");
  for (const [key, sign] of Object.entries({ e: "pre", a: "footer", t: ".mask-choices", d: ".impact[tabindex]" })) {
    await designer.chord(Key.CONTROL, Key.SHIFT, key);
    await checkDialog(`the dialog of Ctrl+Shift+${key}`, `dialog ${sign}`);
  }
  for (const form of ["a tree", "raw JSON"]) {
    await designer.click(labelled(`Show as ${form}`));
    await check(designer, ".bottom-panel", form);
  }
  await designer.click(".step-node:has([data-family='writer']) strong");
  await checkTabs(".bottom-panel .chips", ".bottom-panel");

  await designer.choose("Environment", "Production");
  await designer.click(".toolbar .run.primary");
  await checkDialog("the dry pass", "dialog footer .primary:enabled");
  await designer.run();
  await checkTabs(".bottom-panel .chips", ".bottom-panel");
  await checkTabs(".bottom-panel > .tabs", ".bottom-panel");
  await designer.click(".document-title");
  await checkTabs(".pipeline-tabs", ".inspector");
});

test("tabs, panel sizes, column widths and the list of fields answer keys", async () => {
  const steps = [
    { id: "parts", type: "inline", records: [{ sku: "K7" }] },
    { id: "calc", name: "calc", type: "compute", set: { first: "", second: "1" } },
  ];
  const designer = await launch({ pipeline: { steps } });
  const press = (css, ...keys) => designer.with(css, (element) => element.sendKeys(...keys));
  const leftOf = async (css) => (await designer.pointIn(css, 0)).x;
  await goTo(designer, "calc");

  await press(labelled("Formula for first"), Key.F6);
  await designer.keys(Key.TAB, Key.TAB);
  await designer.find(`${labelled("Insert sku")}:focus`);
  await designer.keys(Key.ENTER);
  await expect.poll(() => designer.column("first")).toEqual(["K7"]);

  const second = '[role="columnheader"][aria-label="first"]';
  const [column, settings] = [await leftOf(second), await leftOf(".inspector")];
  await press(".grid", Key.HOME);
  await designer.chord(Key.SHIFT, Key.ARROW_RIGHT);
  await expect.poll(() => leftOf(second)).toBeGreaterThan(column);
  await press('[aria-label="Width of the settings"]', Key.ARROW_LEFT);
  await expect.poll(() => leftOf(".inspector")).toBeLessThan(settings);

  await press('[data-tab="data"]', Key.ARROW_RIGHT, Key.ARROW_RIGHT, Key.ENTER);
  await designer.sees(".bottom-panel .hint", "No problems");
});
