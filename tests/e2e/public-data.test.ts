import { resolve } from "node:path";
import { Key } from "selenium-webdriver";
import { describe, expect, test } from "vitest";
import { chooseFile, dragPathTogether, rejectWhen, rename, writeScript } from "./support/build";
import { launch, ROOT } from "./support/launch";

const folder = process.env.PIPEWRIGHT_PUBLIC_DATA;

describe.runIf(folder)("public data", () => {
  test("the 209 bird strikes with a cost reach the sandbox", async () => {
    const designer = await launch();
    await dragPathTogether(designer);
    await chooseFile(designer, resolve(ROOT, folder, "real/birdstrikes.csv"));
    await designer.choose("Type of Cost Total $", "integer");
    await rename(designer, { "Wildlife Species": "species", "Cost Total $": "cost" });
    await writeScript(designer, "function xform(strike) { return { species: strike.species, cost: strike.cost } }");
    await expect.poll(async () => (await designer.column("species"))[0]).toBe("Turkey vulture");
    await rejectWhen(designer, "cost <= 0", "no cost");
    await designer.select("write_http");
    await designer.press("Use the sandbox");
    await designer.type("URL", "/strikes", Key.ESCAPE);

    await designer.run();
    expect(await designer.texts('[data-step="rules"] [data-outcome="rejected"]')).toEqual(["9,791"]);
    await designer.press("Sandbox received 209");
    await designer.sees(".request", '"cost":');
  });

  test("the earthquakes read as 1,707 records", async () => {
    const designer = await launch();
    await designer.addStep("read_file");
    await chooseFile(designer, resolve(ROOT, folder, "real/earthquakes.json"));
    await designer.type("Path to the records", "features");
    await designer.choose("Sample size", "2000");
    await designer.sees(".chips", "Output 1,707");
    expect(await designer.count('.grid [role="row"]')).toBeLessThan(40);
    await designer.run();
    expect(await designer.texts('[data-outcome="input"]')).toEqual(["1,707"]);
  });
});
