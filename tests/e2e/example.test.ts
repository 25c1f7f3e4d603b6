import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { node } from "./support/designer";
import { launch } from "./support/launch";

async function openExample() {
  const designer = await launch();
  await designer.click('[data-example="parts-to-api"]');
  await expect.poll(() => designer.texts(".step-node .step-status")).toEqual(Array(6).fill("Ready"));
  return designer;
}

test("the example of the first launch runs against the sandbox", async () => {
  const designer = await openExample();
  const rightEdgeOf = async (css) => (await designer.pointIn(css, 1)).x;
  await expect.poll(() => rightEdgeOf(node("rejects"))).toBeLessThan(await rightEdgeOf(".canvas"));
  await designer.run();
  await designer.press("Sandbox received 21");
  await designer.sees(".request-list", "/parts/BV-1020");
  const rejects = designer.read("Pipewright/parts-to-api/out/rejects.csv");
  expect(rejects.match(/[A-Z]{2}-\d{4}/g)).toEqual(["GK-4050", "CV-1125", "RD-2322"]);
});

test("a record can be followed to its request, and another to why it was rejected", async () => {
  const designer = await openExample();
  await designer.select("count");
  await designer.click("button.grid-id");
  await expect
    .poll(() => designer.texts(".visit .outcome"))
    .toEqual(["Read", "6 renamed, 1 removed", "1 added, 1 changed", expect.any(String), "Would be sent"]);

  await designer.click(".visit");
  await designer.keys(Key.ARROW_DOWN, Key.ARROW_DOWN);
  await designer.sees('[data-change="changed"]', "BV-1020");
  await designer.keys(Key.ARROW_DOWN, Key.ARROW_DOWN);
  await designer.sees(".visit-detail .request", "/parts/BV-1020");

  await designer.type("Record number", "6");
  await designer.sees(".visit", "Would be written");
  await designer.select("check");
  await designer.sees(".visit-detail", "Count is below zero");
  await designer.sees(".visit-detail", "Negative stock");
  expect(await designer.texts('.step-node[data-faded="true"] strong')).toEqual(["Update stock"]);
  await designer.look("designer");
});
