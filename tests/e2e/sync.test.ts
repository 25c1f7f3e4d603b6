import { By, Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { labelled, node } from "./support/designer";
import { startEndpoint } from "./support/endpoint";
import { launch } from "./support/launch";

const sides = (designer, field) => designer.texts(`.three-sides [data-field="${field}"] .cell`);

test("a conflict shows its three sides in the preview, after the run and in the share dataset", async () => {
  const designer = await launch();
  await designer.click('[data-example="two-way-deals"]');
  await designer.sees(node("collect"), "Collect from API");
  await designer.select("share");
  await designer.sees(".inspector .notice", "Compare record 1");
  await designer.look("sync-form");
  await designer.press("Compare record 1");
  await expect.poll(() => sides(designer, "price")).toEqual(["380.00", "420.00", "380.00"]);
  await designer.look("sync-preview-conflict");
  await designer.press("Close", "//dialog");

  await designer.run();
  await designer.sees(".bottom-panel .notice", "1 conflict was not written. Collect the record again");
  await designer.sees(".bottom-panel .notice", "1 delete was held back.");
  await designer.look("sync-totals");
  await designer.press("To look at");
  await expect.poll(() => sides(designer, "stage")).toEqual(["offered", "offered", "won"]);
  expect(await designer.texts(".three-sides thead th")).toEqual([
    "Field",
    "What we read",
    "What is there now",
    "What we wanted to write",
  ]);
  await designer.look("sync-conflict");

  await designer.press("Browse");
  await expect.poll(() => designer.count("dialog .list-row")).toBe(5);
  await designer.sees("dialog .share-fields", "$generated_id5");
  await designer.look("sync-dataset");
  await designer.choose("Last outcome", "conflict");
  await expect.poll(() => designer.texts("dialog .list-row")).toEqual(["key:2Conflict"]);
  await designer.sees("dialog .three-sides", "420.00");
});

test("share and its operations are set up in forms", async () => {
  const designer = await launch({
    pipeline: { steps: [{ id: "new", type: "inline", records: [{ ref: "Q-1", title: "Roof" }] }] },
  });
  await designer.select("new");
  await designer.type("Find a step", "share with", Key.ENTER);
  await designer.press("Use the sandbox");
  await designer.type("Key in the API", "deal no");
  await designer.type("Address of the records", "deals", Key.ENTER);
  await designer.press("insert", '//*[@class="operations"]');
  await designer.type("URL", "/deals/new");
  await designer.look("sync-operations");
  await designer.type("Key in the API", "id");
  await designer.type("Field that identifies a new record", "ref");
  await designer.sees(node("template"), "Ready");
  await designer.run();
  await designer.press("Sandbox received 1");
  await designer.sees(".request-list", "/deals/new");

  const { connections, steps } = await designer.saved();
  expect(connections.sandbox.operations.update).toEqual({ method: "PATCH", url: '/deals/{{ entity["deal no"] }}' });
  expect(steps[1]).toMatchObject({
    template: "transform-share-rest",
    properties: { rest_system: "sandbox", primary_key: "id", id_field: "ref" },
  });
});

test("a template of one's own and its operation are built in forms, with no JSON or Jinja typed", async () => {
  const endpoint = await startEndpoint();
  const designer = await launch({
    pipeline: {
      connections: { crm: { type: "http", base_url: endpoint.url } },
      steps: [
        { id: "new", type: "inline", records: [{ "Deal no": "007", qty: 7 }] },
        { id: "own", type: "template", template: "transform-collect-rest" },
        { id: "out", type: "write_file", path: "out.jsonl" },
      ],
    },
  });
  await designer.select("own");
  await designer.choose("What it does", "own");
  await designer.press("Call an operation");
  await designer.choose("API", "crm");
  await designer.type("Add an operation", "close", Key.ENTER);
  await designer.choose("Method", "POST");
  await designer.type("URL", "/deals/");
  await designer.click(labelled("Insert Deal no"));
  await designer.keys("/{{q");
  await designer.click(By.xpath('//li[@role="option"][contains(., "qty")]'));
  await designer.press("More settings", '//*[@class="operation"]');
  await designer.press("Write it from the fields");
  await designer.click(labelled("Edit Payload"));
  await designer.type("Add a field to Payload", "again", Key.ENTER);
  await designer.choose("Shape of again in Payload", "field");
  await designer.look("operation-payload");
  await designer.press("Close", "//dialog");
  await designer.look("operation");
  await designer.press("Address and operations");
  await designer.choose("Operation", "close");
  await designer.sees(node("own"), "Ready");
  await designer.look("own-template");

  await designer.run();
  expect(endpoint.take()).toMatchObject([{ url: "/deals/007/7", body: '{"Deal no":"007","qty":7,"again":"007"}' }]);
  expect((await designer.saved()).steps[1].template[1]).toEqual({ type: "rest", system: "crm", operation: "close" });
});
