import { By, Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { labelled, node } from "./support/designer";
import { launch } from "./support/launch";

const STOCK = [
  "bin,price,note,town",
  '007,12.50,"say ""hi"" ${x}",Oslo',
  "012,oops,,Bergen",
  "7,90071992547409931,,Oslo",
  "031,4,fragile,Oslo",
].join("\n");

const read = { id: "read", type: "read_file", path: "stock.csv", columns: { price: "decimal" }, on_error: "discard" };
const cell = (column, row) => `.grid [aria-rowindex="${row + 2}"] [data-column="${column}"]`;
const shows = (designer, column, values) => expect.poll(() => designer.column(column)).toEqual(values);

test("the grid is filtered by its bars and its search, profiles a column, and has other forms", async () => {
  const steps = [read, { id: "blank", type: "compute", set: { n: "7", none: "null", blank: '""' } }];
  const designer = await launch({ files: { "stock.csv": STOCK }, pipeline: { steps } });
  await designer.select("read");
  await shows(designer, "bin", ['"007"', '"7"', '"031"']);
  await designer.sees(".records-status", "All records3 records · 4 columns");

  await designer.click(labelled("1 failed in price"));
  await shows(designer, "bin", ['"012"']);
  await designer.click(cell("price", 0));
  await designer.sees(".grid-reason", "oops");
  await designer.look("data-failed");
  await designer.click(labelled("1 empty in note"));
  await shows(designer, "bin", ['"7"']);
  await designer.click(".filter-chip");
  await designer.type("Search the records", "FRAG");
  await shows(designer, "bin", ['"031"']);
  await designer.sees(".records-status", "1 of 3 records");
  await designer.keys(Key.ESCAPE);

  await designer.click(labelled("Menu of price"));
  await designer.sees(".profile dl", "Distinct3Lowest4Highest90071992547409931");
  await designer.keys(Key.ESCAPE);

  await designer.select("blank");
  await designer.click(labelled("Show the input beside it"));
  await designer.sees('.pane[aria-label="Input"] .records-status', "4 columns");
  await designer.sees('.pane[aria-label="Output"] .records-status', "7 columns");
  await designer.look("data-beside");
  await designer.type("Formula for n", "1 + ");
  await designer.sees('.pane[aria-label="Output"]', "No records yet");
  await designer.drag(
    await designer.pointIn('.pane[aria-label="Input"] [aria-label="price"] .heading'),
    await designer.pointIn(labelled("Formula for n"), 0.9),
  );
  await designer.sees(labelled("Formula for n"), "1 + price");
  await designer.click(labelled("Show the input beside it"));
  await designer.click(labelled("Show as a tree"));
  await expect.poll(() => designer.texts(".leaf .cell").then((all) => all.slice(4))).toEqual(["13.50", "null", '""']);
  await designer.look("data-tree");
  await designer.click(labelled("Show as raw JSON"));
  await designer.sees(".pane", '{"bin":"7","price":90071992547409931,');
  await designer.look("data-raw");
});

test("a column's menu adds steps, each of which is one undo step", async () => {
  const steps = [
    read,
    { id: "oslo", type: "filter", where: 'town == "Oslo"' },
    { id: "out", type: "write_file", path: "out.csv" },
  ];
  const designer = await launch({ files: { "stock.csv": STOCK }, pipeline: { steps } });
  await designer.select("read");
  await designer.click(labelled("Menu of town"));
  await designer.press("Rename", "//dialog");
  await designer.keys("note", Key.ENTER);
  await designer.sees("dialog form", "Another column has that name");
  await designer.type("New name", "city", Key.ENTER);
  await shows(designer, "city", ["Oslo", "Oslo", "Oslo"]);

  await designer.click(labelled("Menu of bin"));
  await designer.press("Change type");
  await designer.press("Whole number");
  await shows(designer, "bin", ["7", "7", "31"]);

  await designer.with(cell("note", 0), (element) => designer.driver.actions().contextClick(element).perform());
  await designer.sees(".profile", "Most common");
  await designer.look("data-menu");
  await designer.press("Keep only");
  await shows(designer, "bin", ["7"]);

  await designer.click(labelled("Menu of price"));
  await designer.press("Remove", "//dialog");
  await designer.sees(".records-status", "3 columns");
  await designer.shortcut("z");
  await expect.poll(() => designer.count(node("map_fields_2"))).toBe(0);
  const saved = await designer.saved();
  expect(saved.steps.map(({ type }) => type)).toEqual([
    "read_file",
    "map_fields",
    "compute",
    "filter",
    "filter",
    "write_file",
  ]);
  expect(saved.steps[4].where).toBe('city == "Oslo"');
  await designer.run();
  expect(designer.read("out.csv").trim().split(/\r?\n/)).toEqual([
    "bin,price,note,city",
    '7,12.50,"say ""hi"" ${x}",Oslo',
  ]);
});

test("the keys reach any cell of a wide file, open a long one, and copy it", async () => {
  const names = Array.from({ length: 500 }, (_, column) => `c${column}`);
  const rows = Array.from({ length: 60 }, (_, row) => names.map((name) => `r${row}${name}`));
  rows[49][499] = `${"long ".repeat(400_000)}end`;
  const text = [names, ...rows].map((row) => row.join(",")).join("\n");
  const steps = [{ id: "read", type: "read_file", path: "wide.csv" }];
  const designer = await launch({ files: { "wide.csv": text }, pipeline: { steps } });
  await designer.select("read");
  await designer.sees(".records-status", "Sample50 records · 500 columns");

  const widthOf = (css) => designer.with(css, async (element) => Math.round((await element.getRect()).width));
  const edge = await designer.pointIn('[role="columnheader"][aria-label="c0"] .column-edge');
  const before = await widthOf(cell("c0", 0));
  await designer.drag(edge, { ...edge, x: edge.x + 60 });
  await expect.poll(() => widthOf(cell("c0", 0))).toBeGreaterThan(before + 55);

  await designer.click(cell("c1", 1));
  await designer.keys(Key.DELETE);
  await designer.shortcut(Key.END);
  await designer.sees('.grid [role="gridcell"][aria-selected="true"]', "long long");
  expect((await designer.texts(cell("c499", 49)))[0].length).toBeLessThan(300);
  expect(await designer.count('.grid [role="gridcell"]')).toBeLessThan(400);
  await designer.keys(Key.ENTER);
  await designer.sees("dialog", "text, 2,000,003 characters");
  await designer.look("data-value");
  await designer.click(".whole-value");
  await designer.keys(Key.END);
  await designer.sees(".whole-value", "long end");
  await designer.keys(Key.ESCAPE);

  await designer.keys(Key.ARROW_UP, Key.ARROW_LEFT);
  await designer.sees('.grid [role="gridcell"][aria-selected="true"]', "r48c498");
  await designer.nativeKeys("ctrl+c");
  await designer.click(labelled("Search the records"));
  await designer.nativeKeys("ctrl+v");
  await designer.sees(".records-status", "1 of 50 records");
  expect(await designer.with(labelled("Search the records"), (box) => box.getAttribute("value"))).toBe("r48c498");
});

test("records that the sample lacks are found further on, and can be followed", async () => {
  const text = ["n", ...Array.from({ length: 20_000 }, (_, row) => row + 1)].join("\n");
  const steps = [
    { id: "read", type: "read_file", path: "many.csv", columns: { n: "integer" } },
    { id: "rare", type: "filter", where: "n == 15000" },
    { id: "out", type: "write_file", path: "out.csv" },
  ];
  const designer = await launch({ files: { "many.csv": text }, pipeline: { steps } });
  await designer.select("rare");
  await designer.sees(".find-records", "None of the sample");
  await designer.look("data-none");
  await designer.press("Find records that reach here");
  await shows(designer, "n", ["15000"]);
  await designer.sees(".pane .notice", "found by reading past the sample");
  await designer.look("data-found");
  expect(() => designer.read("out.csv")).toThrow("ENOENT");
  await designer.click(By.xpath('//button[@class="grid-id"][.="15000"]'));
  await designer.sees(".bottom-panel", "Would be written");
});

test("a search that would take long shows how far it is, and stops when asked", async () => {
  const slow = "function xform(r) { const end = Date.now() + 5; while (Date.now() < end); return r }";
  const steps = [
    { id: "read", type: "read_file", path: "many.csv" },
    { id: "slow", type: "script", code: slow },
    { id: "none", type: "filter", where: "false" },
  ];
  const files = { "many.csv": `n\n${`${"x".repeat(200)}\n`.repeat(50_000)}` };
  const designer = await launch({ files, pipeline: { steps } });
  await designer.select("none");
  await designer.press("Find records that reach here");
  await expect.poll(() => designer.texts(".find-records").then(String)).toMatch(/[1-9][\d,]* records read so far/);
  await designer.look("data-looking");
  await designer.press("Stop looking");
  await designer.sees(".find-records", "The search was stopped after");
});

test("a step's grid opens on the columns that it adds, and a tall step is laid out clear of the next", async () => {
  const record = Object.fromEntries(Array.from({ length: 30 }, (_, place) => [`c${place}`, place]));
  const steps = [
    { id: "wide", type: "inline", records: [record] },
    { id: "calc", type: "compute", set: { sum: "c1 + c2" } },
    ...["a", "b"].map((id) => ({ id, type: "route", from: "calc", routes: { x: "true", y: "true", z: "true" } })),
  ];
  const designer = await launch({ pipeline: { steps } });
  await designer.select("calc");
  await expect.poll(() => designer.column("sum")).toEqual(["3"]);
  expect(await designer.column("c0")).toEqual([]);

  const edgesOf = (id) =>
    Promise.all([0, 1].map(async (down) => (await designer.pointIn(`[data-id="${id}"]`, 0, down)).y));
  const [upper, lower] = [await edgesOf("a"), await edgesOf("b")].toSorted(([a], [b]) => a - b);
  expect(upper[1]).toBeLessThan(lower[0]);
});
