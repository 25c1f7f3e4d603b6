import { By } from "selenium-webdriver";
import { expect, test } from "vitest";
import { startEndpoint } from "./support/endpoint";
import { launch } from "./support/launch";

const tick = (list, field) => By.css(`dialog [aria-label="${list}"] [aria-label="${field}"]`);

test("a body is written from the fields, as a batch of JSON and as SQL", async () => {
  const endpoint = await startEndpoint();
  const records = [
    { id: 1, name: "O'Hara", pin: "0000" },
    { id: 2, name: "Ines", pin: "1111" },
  ];
  const steps = [
    { id: "people", type: "inline", records },
    { id: "send", type: "write_http", connection: "api", upsert: { method: "POST", url: "/" } },
  ];
  const designer = await launch({
    pipeline: { connections: { api: { type: "http", base_url: endpoint.url } }, steps },
  });
  await designer.select("send");
  await designer.press("Write it from the fields");
  await designer.click(tick("Fields", "pin"));
  await designer.click('[aria-label="Several records in one request"]');
  await designer.press("Use this body");
  await designer.run();
  expect(endpoint.take().map(({ body }) => JSON.parse(body))).toEqual([
    [
      { id: 1, name: "O'Hara" },
      { id: 2, name: "Ines" },
    ],
  ]);
  await designer.look("writer");

  await designer.press("Write it from the fields");
  await designer.choose("Kind of body", "merge");
  await designer.type("Table", "people");
  await designer.click(tick("Rows are matched by", "id"));
  await designer.sees("dialog pre", "MERGE INTO");
  expect((await designer.texts("dialog pre")).join()).not.toContain("pin");
  await designer.look("body");
  await designer.press("Replace the body");
  await designer.press("Data", '//*[@class="tabs"]');
  await designer.sees(".request pre", "'O''Hara'");
});

test("an XML body is written from the fields, and arrives escaped and with its content type", async () => {
  const endpoint = await startEndpoint();
  const steps = [
    { id: "firms", type: "inline", records: [{ "Firm name": "A & <B>" }, { "Firm name": "C" }] },
    { id: "send", type: "write_http", connection: "api", upsert: { method: "POST", url: "/" } },
  ];
  const designer = await launch({
    pipeline: { connections: { api: { type: "http", base_url: endpoint.url } }, steps },
  });
  await designer.select("send");
  await designer.press("Write it from the fields");
  await designer.choose("Kind of body", "xml");
  await designer.click('[aria-label="Several records in one request"]');
  await designer.type("Element of a record", "firm");
  await designer.sees("dialog pre", "<firm>");
  await designer.look("xml-body");
  await designer.press("Use this body");
  await designer.sees(".rendered-request", "application/xml");
  await designer.run();
  const [{ body }, ...others] = endpoint.take();
  expect([others, body.match(/<firm>/g).length]).toEqual([[], 2]);
  expect(body).toContain(">A &amp; &lt;B&gt;<");
});
