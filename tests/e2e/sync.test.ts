import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { node } from "./support/designer";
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
  await designer.type("Address of the records", "deals", Key.ENTER);
  await designer.press("insert", '//*[@class="operations"]');
  await designer.type("URL", "/deals/new");
  await designer.look("sync-operations");
  await designer.type("Field that identifies a new record", "ref");
  await designer.sees(node("template"), "Ready");
  await designer.run();
  await designer.press("Sandbox received 1");
  await designer.sees(".request-list", "/deals/new");

  const { connections, steps } = await designer.saved();
  expect(connections.sandbox.operations.update).toEqual({ method: "PATCH", url: "/deals/{{ entity.id }}" });
  expect(steps[1]).toMatchObject({
    template: "transform-share-rest",
    properties: { rest_system: "sandbox", primary_key: "id", id_field: "ref" },
  });
});
