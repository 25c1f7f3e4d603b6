import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { startEndpoint } from "./support/endpoint";
import { launch } from "./support/launch";

const ORDERS = Array.from({ length: 120 }, (_, at) => `${at + 1},${at === 86 ? 150 : 5}`);

test("fix-and-resend", async () => {
  const endpoint = await startEndpoint();
  const rules = [{ name: "Too many", when: "qty > 100", then: [{ reject: "Looks like a slip" }] }];
  const designer = await launch({
    files: { "orders.csv": ["order,Count", ...ORDERS].join("\n") },
    pipeline: {
      connections: { api: { type: "http", base_url: endpoint.url } },
      steps: [
        { id: "orders", type: "read_file", path: "orders.csv", columns: { order: "integer", Count: "integer" } },
        { id: "names", type: "map_fields", map: { Count: "qty" } },
        { id: "check", type: "rules", rules },
        { id: "send", type: "write_http", connection: "api", upsert: { method: "POST", url: "/all", max_batch: 50 } },
      ],
    },
  });
  const received = () => endpoint.take().flatMap(({ body }) => JSON.parse(body));
  await designer.run();
  const first = received().map(({ order }) => order);
  expect([first.length, first.includes(87)]).toEqual([119, false]);

  await designer.press("To look at 1");
  await designer.press("Follow record 87");
  await designer.sees(".rule-firing", "Too many");
  await designer.sees(".reckoning", "qty > 100is truewithqty 150");
  await designer.click('[data-field="qty"] button');
  await expect.poll(() => designer.texts(".origins strong")).toEqual(["qty", "Count"]);
  await designer.look("why-rejected");

  await designer.type("When", "qty > 500", Key.ESCAPE);
  await designer.sees(".visit", "Would be sent");
  expect(received()).toEqual([]);

  await designer.press("Last run");
  await designer.press("Resend failed");
  await designer.sees('[data-step="send"] [data-outcome="already_sent"]', "119");
  await designer.sees(".run-result", "Run succeeded");
  expect(received()).toEqual([{ order: 87, qty: 150 }]);
  await designer.press("History");
  await expect.poll(() => designer.texts(".history .list-row .badge")).toEqual(["1"]);
  await designer.look("resent");
});
