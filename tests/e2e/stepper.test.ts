import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { labelled } from "./support/designer";
import { launch, runner } from "./support/launch";

const outcomes = (designer) => expect.poll(() => designer.texts(".visit .outcome"));
const lines = (count, line) => Array.from({ length: count }, (_, at) => line(at + 1)).join("\n");

test("a field leads back to its columns, and a dropped record shows what the formula read", async () => {
  const designer = await launch({
    files: { "orders.csv": `Count,Each\n${lines(60_000, (n) => `${n % 7},${n % 7}`)}` },
    pipeline: {
      params: { least: 10 },
      steps: [
        { id: "orders", type: "read_file", path: "orders.csv", columns: { Count: "integer", Each: "decimal" } },
        { id: "names", type: "map_fields", map: { Count: "qty", Each: "price" } },
        { id: "sums", type: "compute", set: { net: "price * qty", gross: "net * 1.25" } },
        { id: "large", type: "filter", where: "gross > params.least" },
        { id: "late", type: "inline", records: [{ gross: 99 }] },
        { id: "out", type: "write_file", from: ["large", "late"], path: "out.jsonl" },
      ],
    },
  });
  await designer.press("Follow a record");
  await designer.type("Record number", "56002");
  await outcomes(designer).toEqual(["Read", "2 renamed", "2 added", "Dropped"]);
  await expect.poll(() => designer.texts(".read-value")).toEqual(["gross 5.00", "params.least 10"]);
  await designer.click('[data-field="gross"] button');
  await expect.poll(() => designer.texts(".origins strong")).toEqual(["gross", "net", "price", "Each", "qty", "Count"]);
  await designer.look("origin");

  await designer.keys(Key.ARROW_RIGHT);
  await outcomes(designer).toEqual(["Read", "2 renamed", "2 added", "Unchanged", "Would be written"]);
  await designer.keys(Key.HOME, Key.ARROW_DOWN);
  await expect.poll(() => designer.texts('[data-change="renamed"] th')).toEqual(["Count qty", "Each price"]);

  await designer.choose("Source", "late");
  await designer.sees(".journey", "No record 56,003");
  await designer.type("Record number", "1");
  await outcomes(designer).toEqual(["Read", "Would be written"]);
});

test("a step that depends on other records says whether they were all read", async () => {
  const upsert = { method: "POST", url: "/bins", max_batch: 4 };
  const designer = await launch({
    files: { "bins.csv": `bin\n${lines(6000, (n) => (n === 5900 ? 1 : n))}` },
    pipeline: {
      connections: { api: { type: "sandbox" } },
      steps: [
        { id: "bins", type: "read_file", path: "bins.csv" },
        { id: "once", type: "dedupe", key: ["bin"] },
        { id: "send", type: "write_http", connection: "api", upsert },
      ],
    },
  });
  await designer.press("Follow a record");
  await designer.type("Record number", "7");
  await designer.sees(".visit-detail", "It is record 3 of the 4 in this request");
  await designer.sees(".visit-detail .request", '[{"bin":"5"},{"bin":"6"},{"bin":"7"},{"bin":"8"}]');
  await designer.look("batch");

  await designer.type("Record number", "5900");
  await designer.select("once");
  await designer.sees(".visit-detail", "Only some were read");
  await designer.look("unsure");
  await designer.press("Read them all");
  await outcomes(designer).toEqual(["Read", "Duplicate"]);
  expect(await designer.count(".visit .unsure")).toBe(0);
});

test("a record of an earlier run is followed with that run's parameters", async () => {
  const rules = [{ name: "Empty", when: "qty == 0", then: [{ reject: "nothing in {{bin}}" }] }];
  const designer = await launch({
    files: { "may.csv": "bin,qty\nA,1\nB,2", "june.csv": "bin,qty\nC,3\nD,0" },
    pipeline: {
      params: { month: "may" },
      steps: [
        { id: "bins", type: "read_file", path: "${month}.csv", columns: { qty: "integer" } },
        { id: "check", type: "rules", rules },
        { id: "out", type: "write_file", path: "out.csv" },
      ],
    },
  });
  await runner(["run", "test.pipeline.json", "--param", "month=june"], designer.home);
  await designer.press("History");
  await designer.click('[data-step="check"] [data-outcome="rejected"] button');
  await designer.press("Follow record 2");
  await designer.sees(".as-in-run", "month=june");
  await designer.sees(".visit-detail", "nothing in D");
  await designer.look("as-in-run");
  await designer.click(labelled("Use the pipeline’s own parameters"));
  await outcomes(designer).toEqual(["Read", "Unchanged", "Would be written"]);
});
