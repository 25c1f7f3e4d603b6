import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { labelled } from "./support/designer";
import { launch } from "./support/launch";

const NAMES = Array.from({ length: 400 }, (_, place) => `c${place}`);

test("forms draw the first of many fields and any that has a problem, and the others are found", async () => {
  const steps = [
    { id: "read", type: "read_file", path: "wide.csv" },
    { id: "map", type: "map_fields", map: { c300: "late" } },
    { id: "keep", type: "select_fields", fields: [...NAMES.slice(0, 40), "nope", ...NAMES.slice(40, 200)] },
    { id: "send", type: "write_http", from: "read", connection: "box", upsert: { method: "POST", url: "/" } },
  ];
  const files = { "wide.csv": `${NAMES}\n${[...NAMES.keys()]}\n` };
  const designer = await launch({ files, pipeline: { connections: { box: { type: "sandbox" } }, steps } });
  const hasRows = (css, count) => expect.poll(() => designer.count(css)).toBe(count);

  await designer.select("read");
  await hasRows(".field-row", 30);
  await designer.press("Show more fields (370 left)");
  await hasRows(".field-row", 130);
  await designer.type("Search the fields", "c399");
  await designer.choose("Type of c399", "integer");
  await designer.look("many-columns");

  await designer.select("map");
  await designer.find(labelled("New name of c300"));
  await hasRows(".mapping-source", 31);

  await designer.select("keep");
  await designer.sees(".inspector .notice", "nope");
  await hasRows(".inspector .cm-content", 41);

  await designer.select("send");
  await designer.press("Write it from the fields");
  await designer.click(`dialog ${labelled("Search the fields")}`);
  await designer.keys("c398", Key.TAB, Key.SPACE);
  await designer.look("many-ticks");
  await expect.poll(async () => (await designer.texts("dialog pre")).join().match(/\{\{c39[789]/g)).toHaveLength(2);
  await designer.press("Cancel", "//dialog");
  expect((await designer.saved()).steps[0].columns).toEqual({ c399: "integer" });
});
