import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { labelled } from "./support/designer";
import { launch, runner } from "./support/launch";

const SEED = {
  version: 1,
  connections: { db: { type: "sql", url: "sqlite:shop.db" } },
  steps: [
    { id: "depots", type: "inline", records: [{ code: "N", town: "Leeds" }] },
    { id: "load", type: "write_sql", connection: "db", table: "depots", create: true },
  ],
};

test("a lookup is built from the names that its database suggests", async () => {
  const parcels = { id: "parcels", type: "inline", records: [{ depot: "N" }, { depot: "N" }] };
  const designer = await launch({ pipeline: { steps: [parcels] } });
  writeFileSync(join(designer.home, "seed.json"), JSON.stringify(SEED));
  await runner(["run", "seed.json"], designer.home);

  await designer.addStep("sql_lookup");
  await designer.press("New database");
  await designer.find(labelled("Host"));
  await designer.look("server");
  await designer.choose("Kind of database", "sqlite");
  await designer.type("Database file", "shoq.db", Key.ENTER);
  await designer.press("Test", '//*[@aria-label="Test"]');
  await designer.sees('[aria-label="Test"] [data-tone="error"]', "shoq.db");
  await designer.type("Database file", "shop.db", Key.ENTER);
  await designer.press("Test", '//*[@aria-label="Test"]');
  await designer.sees('[aria-label="Test"]', "Connected to SQLite");
  await designer.look("connection");
  await designer.press("Address and sign-in");

  await designer.pick("Table", "depots");
  await designer.type("Value", "depot", Key.ESCAPE);
  await designer.type("Column", "cod");
  await designer.sees('[role="listbox"]', "code");
  await designer.look("suggestions");
  await designer.keys(Key.ESCAPE);
  await designer.press("Verify against the database");
  await designer.sees('[aria-label="Check of names"] [data-tone="error"]', "cod");
  await designer.pick("Column", "code");
  await expect.poll(() => designer.column("town")).toEqual(["Leeds", "Leeds"]);
  await designer.press("Verify against the database");
  await designer.sees('[aria-label="Check of names"]', "found no problem");
  await designer.sees(".inspector .excerpt", "JOIN `depots`");
  await designer.sees(".inspector .tallies", "queries: 1");
  await designer.look("lookup");
});
