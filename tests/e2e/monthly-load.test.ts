import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { chooseFile, rejectWhen, rename } from "./support/build";
import { node } from "./support/designer";
import { startEndpoint } from "./support/endpoint";
import { launch, ROOT, runner } from "./support/launch";

const SEED = "monthly-orders.pipeline.json";
const exampleFile = (name) => [name, readFileSync(join(ROOT, "pipelines/monthly-orders", name), "utf8")];

test("monthly-load", async () => {
  const endpoint = await startEndpoint();
  const designer = await launch({ files: Object.fromEntries([SEED, "customers.csv", "orders.csv"].map(exampleFile)) });
  await runner(["run", SEED], designer.home);

  await designer.addStep("read_file");
  await chooseFile(designer, join(designer.home, "orders.csv"));
  await expect.poll(async () => (await designer.column("Unit Price"))[0]).toBe("8.45");

  await designer.addStep("map_fields");
  await rename(designer, {
    "Order No": "order",
    Customer: "customer",
    Ordered: "date",
    Qty: "qty",
    "Unit Price": "price",
  });

  await designer.addStep("sql_lookup");
  await designer.press("New database");
  await designer.choose("Kind of database", "sqlite");
  await designer.type("Database file", "shop.db", Key.ENTER);
  await designer.press("Address and sign-in");
  await designer.pick("Table", "customers");
  await designer.pick("Column", "code");
  await designer.type("Value", "customer", Key.ESCAPE);
  await expect.poll(async () => (await designer.column("town"))[0]).toBe("Bergen");

  await designer.addStep("rules");
  await rejectWhen(designer, "qty < 1 || qty > 100", "Odd quantity");

  await designer.addStep("write_http");
  await designer.press("New HTTP");
  await designer.type("Base URL", endpoint.url, Key.ENTER);
  await designer.type("URL", "/orders", Key.ESCAPE);
  await designer.type("Records per request", "10");

  await designer.drag(
    await designer.pointIn(`${node("rules")} [data-handleid="rejected"]`),
    await designer.pointIn(".canvas", 0.8, 0.85),
  );
  await designer.keys("write file", Key.ENTER);
  await designer.find(`${node("write_file")}.selected`);
  await designer.type("Path", "rejects.csv", Key.ENTER);

  await designer.click(".toolbar .run.primary");
  await designer.sees("dialog", "3 POST requests with 22 records");
  await designer.sees("dialog", "2 records would be rejected");
  expect(endpoint.take()).toEqual([]);
  await designer.awaitRun();
  await designer.look("monthly-load");

  const requests = endpoint.take();
  expect(requests.map(({ method, url }) => `${method} ${url}`)).toEqual(Array(3).fill("POST /orders"));
  const batches = requests.map(({ body }) => JSON.parse(body));
  expect(batches.map((batch) => batch.length)).toEqual([10, 10, 2]);
  expect(batches[0][0]).toEqual({
    order: "A-1001",
    customer: "C10",
    date: "2026-03-02",
    qty: 4,
    price: 8.45,
    code: "C10",
    name: "Quay Plumbing",
    town: "Bergen",
  });
  expect(requests[0].body).toContain("214.00");
  const all = Array.from({ length: 24 }, (_, at) => `A-${1001 + at}`);
  const rejected = ["A-1009", "A-1017"];
  expect(batches.flat().map(({ order }) => order)).toEqual(all.filter((order) => !rejected.includes(order)));
  const [, ...rejects] = designer.read("rejects.csv").trim().split("\n");
  expect(rejects.map((line) => /Odd quantity.*(A-\d+)/.exec(line)?.[1])).toEqual(rejected);
});
