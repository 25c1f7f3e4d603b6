import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { node } from "./support/designer";
import { startEndpoint } from "./support/endpoint";
import { launch } from "./support/launch";

const RUN = ".toolbar .run.primary";

test("the first run to a host, and each in Production, first shows what it would write and what would fail", async () => {
  const endpoint = await startEndpoint();
  const stock = Array.from({ length: 300 }, (_, at) => `${at + 1},${at === 249 ? "many" : at % 9},${at >= 298}`);
  const designer = await launch({
    files: { "stock.csv": ["bin,qty,_deleted", ...stock].join("\n") },
    pipeline: {
      connections: { api: { type: "http", base_url: endpoint.url }, db: { type: "sql", url: "sqlite:stock.db" } },
      steps: [
        {
          id: "read",
          type: "read_file",
          path: "stock.csv",
          columns: { qty: "integer", _deleted: "boolean" },
          on_error: "discard",
        },
        {
          id: "send",
          type: "write_http",
          connection: "api",
          upsert: { method: "POST", url: "/bins", max_batch: 100 },
          delete: { method: "DELETE", url: "/bins/{{bin}}" },
        },
        { id: "live", type: "filter", from: "read", where: "!_deleted" },
        { id: "slim", type: "map_fields", map: { _deleted: null } },
        { id: "load", type: "write_sql", connection: "db", table: "stock", mode: "replace", create: true },
        { id: "copy", type: "write_file", from: "read", path: "copy.csv" },
      ],
    },
  });
  await designer.click(RUN);
  await designer.sees('dialog [data-kind="api"]', "3 POST requests with 297 records");
  await designer.sees('dialog [data-kind="api"]', "2 DELETE requests to delete 2 records");
  await designer.sees('dialog [data-kind="database"]', "deletes all rows of stock");
  await designer.sees('dialog [data-kind="file"]', "copy.csv299 records");
  await designer.sees('dialog .notice[data-tone="error"]', "Record 250");
  await designer.look("dry-pass");
  await designer.press("2 DELETE", "//dialog");
  await designer.sees("dialog .request", `${endpoint.url}/bins/300`);
  await designer.press("Cancel", "//dialog");
  await designer.look("dry-run");
  expect(endpoint.take()).toEqual([]);
  expect(["copy.csv", "stock.db"].filter((name) => existsSync(join(designer.home, name)))).toEqual([]);

  await designer.click(RUN);
  await designer.press("Run now");
  await designer.sees(".run-result", "Run succeeded");
  expect(endpoint.take()).toHaveLength(5);
  await designer.look("counts");
  await designer.click('[data-step="live"] [data-outcome="filtered"] button');
  await expect.poll(() => designer.texts(".trouble-list strong")).toEqual(["299", "300"]);
  await designer.look("count-records");
  await designer.click(`${node("live")} .port-count`);
  await designer.sees(".chips", "Into slim 297");
  await expect.poll(() => designer.count(".trouble-list strong")).toBe(50);
  await designer.press("Requests 5");
  await designer.sees('.trouble [aria-label="Response"]', "200");
  await designer.sees('.trouble [aria-label="Request"]', `${endpoint.url}/bins`);
  await designer.look("requests");

  await designer.click(RUN);
  await expect.poll(() => endpoint.take().some(({ method }) => method === "DELETE")).toBe(true);
  await designer.sees(".run-result", "Run succeeded");
  await designer.choose("Environment", "Production");
  for (const _ of ["first", "second"]) {
    await designer.click(RUN);
    await designer.sees("dialog h2", "Run in Production?");
    await designer.awaitRun();
  }
});

test("a dry pass names the record that would stop the run, and one that waits can be cancelled", async () => {
  let answers = true;
  const endpoint = await startEndpoint(() => (answers ? 200 : undefined));
  const designer = await launch({
    files: { "bins.csv": ["n", ...Array.from({ length: 80 }, (_, at) => (at === 69 ? "x" : at))].join("\n") },
    pipeline: {
      connections: { api: { type: "http", base_url: endpoint.url } },
      steps: [
        { id: "read", type: "read_file", path: "bins.csv", columns: { n: "integer" } },
        { id: "ask", type: "http_request", connection: "api", url: "/ask/{{n}}" },
        { id: "send", type: "write_http", connection: "api", upsert: { method: "PUT", url: "/{{n}}" } },
      ],
    },
  });
  await designer.driver.executeScript(`
    window.statuses = new Set();
    const note = () => statuses.add(document.querySelector(".run-result")?.textContent);
    new MutationObserver(note).observe(document.body, { subtree: true, childList: true, characterData: true });`);
  await designer.click(RUN);
  await designer.sees("dialog", "The run would stop at record 70");
  const statuses = await designer.driver.executeScript("return [...statuses]");
  expect(statuses).toContain("Dry run under way");
  expect(statuses).not.toContain("Run under way");
  await designer.sees("dialog .danger", "Run anyway");
  await designer.look("dry-pass-stop");
  await designer.press("Cancel", "//dialog");

  answers = false;
  await designer.click(RUN);
  await designer.sees("dialog", "Going through all of the input");
  await designer.look("dry-pass-reading");
  await designer.press("Cancel", "//dialog");
  await designer.sees(".run-result", "Dry run cancelled");
  expect(endpoint.take().filter(({ method }) => method !== "GET")).toEqual([]);
});
