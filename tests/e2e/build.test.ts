import { join } from "node:path";
import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { chooseFile, dragPathTogether, rejectWhen, rename, writeScript } from "./support/build";
import { node } from "./support/designer";
import { startEndpoint } from "./support/endpoint";
import { launch, runner } from "./support/launch";

const PARTS = "Code,Bin,Qty,Serial\nbv-20,007,14,9007199254740993\ngk-50,041,-2,2\nel/15,112,3,3\n";

test("a pipeline dragged together sends what its preview showed, and so does the runner", async () => {
  const endpoint = await startEndpoint();
  const designer = await launch({ files: { "parts.csv": PARTS } });
  await dragPathTogether(designer);

  await chooseFile(designer, join(designer.home, "parts.csv"));
  await expect.poll(() => designer.column("Qty")).toEqual(["14", "-2", "3"]);
  await designer.choose("Type of Serial", "integer");
  await expect.poll(() => designer.column("Serial")).toEqual(["9007199254740993", "2", "3"]);

  await rename(designer, { Code: "sku", Bin: "place.bin", Qty: "qty", Serial: "serial" });
  await expect.poll(() => designer.column("place.bin")).toEqual(['"007"', '"041"', '"112"']);

  await writeScript(designer, "function xform(part) { part.sku = part.sku.toUpperCase(); return part }");
  await expect.poll(() => designer.column("sku")).toEqual(["BV-20", "GK-50", "EL/15"]);

  await rejectWhen(designer, "qty < 0", "below zero");
  await expect.poll(() => designer.column("sku")).toEqual(["BV-20", "EL/15"]);

  await designer.select("write_http");
  await designer.press("New HTTP");
  await designer.type("Base URL", endpoint.url, Key.ENTER);
  await designer.choose("Method", "PUT");
  await designer.type("URL", "/parts/{{sku}}", Key.ESCAPE);
  await designer.sees(".request", `PUT ${endpoint.url}/parts/BV-20`);
  expect(endpoint.take()).toEqual([]);

  const arrived = () => endpoint.take().map((it) => ({ ...it, body: it.body.replace(/\s/g, "") }));
  const expected = [
    {
      method: "PUT",
      url: "/parts/BV-20",
      body: '{"sku":"BV-20","place":{"bin":"007"},"qty":14,"serial":9007199254740993}',
    },
    { method: "PUT", url: "/parts/EL%2F15", body: '{"sku":"EL/15","place":{"bin":"112"},"qty":3,"serial":3}' },
  ];
  await designer.run();
  expect(arrived()).toEqual(expected);
  expect(await designer.texts(`${node("rules")} .port-count`)).toEqual(["2", "1"]);

  await designer.click('[aria-label="Save"]');
  await designer.answerDialog("Save the pipeline", join(designer.home, "parts.pipeline.json"));
  await designer.sees(".document-title", "parts.pipeline.json");
  expect(JSON.parse(designer.read("parts.pipeline.json")).steps[0].path).toBe("parts.csv");
  await runner(["run", join(designer.home, "parts.pipeline.json")]);
  expect(arrived()).toEqual(expected);
});
