import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { labelled, node } from "./support/designer";
import { launch } from "./support/launch";

const parcels = {
  id: "parcels",
  type: "inline",
  records: [
    { depot: "N", kg: 45 },
    { depot: "S", kg: 2 },
  ],
};

test("a join is made with a second wire, which follows a rename and a delete", async () => {
  const depots = { id: "depots", type: "inline", records: [{ code: "N", town: "Leeds" }] };
  const steps = [parcels, { id: "join", type: "join", with: "", on: {} }, depots];
  const designer = await launch({
    pipeline: { steps, layout: { parcels: [0, 0], depots: [0, 144], join: [240, 36] } },
  });
  await designer.find(".react-flow__edge");
  await designer.wire("depots", "join", "main", "with");
  await designer.select("join");
  await designer.pick("Add a field to match", "depot");
  await designer.pick("Field that equals depot", "code");
  await expect.poll(() => designer.column("town")).toEqual(["Leeds", "null"]);
  await designer.look("join");

  await designer.select("depots");
  await designer.press("Id, inputs and errors");
  await designer.type("Id", "places", Key.ENTER);
  expect((await designer.saved()).steps[1]).toMatchObject({ with: "places", on: { depot: "code" } });
  await designer.click(labelled("Delete this step"));
  expect((await designer.saved()).steps[1].with).toBe("");
});

test("a route's wire follows its name, and a writer passes its records on", async () => {
  const steps = [
    parcels,
    { id: "route", type: "route", routes: {} },
    { id: "send", type: "write_http", from: [], connection: "box", upsert: { method: "POST", url: "/" } },
    { id: "keep", type: "write_file", from: [], path: "answers.jsonl" },
  ];
  const layout = { parcels: [0, 0], route: [168, 0], send: [348, 72], keep: [528, 0] };
  const designer = await launch({ pipeline: { connections: { box: { type: "sandbox" } }, steps, layout } });
  await designer.select("route");
  await designer.type("Add a route", "heavy", Key.ENTER);
  await designer.type("Condition for heavy", "kg > 30", Key.ESCAPE);
  await designer.sees(`${node("route")} [data-port="heavy"]`, "1");
  await designer.find(".react-flow__edge");
  await designer.wire("route", "send", "heavy");
  await designer.wire("send", "keep");
  await designer.select("route");
  await designer.type("Name of route", "freight", Key.ENTER);
  await designer.look("route");
  await designer.run();
  expect(JSON.parse(designer.read("answers.jsonl"))).toMatchObject({ kg: 45, response: { status: 200 } });
});

test("a total says that it rests on the sample", async () => {
  const steps = [
    { id: "read", type: "read_file", path: "many.csv" },
    { id: "total", type: "aggregate", by: [""], set: { records: "count()" } },
  ];
  const designer = await launch({ files: { "many.csv": `n${"\n1".repeat(80)}` }, pipeline: { steps } });
  await designer.select("total");
  await designer.click(labelled("Group by"));
  await designer.click(".cm-tooltip-autocomplete li");
  await designer.sees(".bottom-panel", "This rests on the sample");
  await designer.look("total");
});
