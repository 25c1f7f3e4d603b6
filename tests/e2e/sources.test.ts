import { join } from "node:path";
import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { chooseFile } from "./support/build";
import { labelled, node } from "./support/designer";
import { dropFile } from "./support/drop";
import { startEndpoint } from "./support/endpoint";
import { launch } from "./support/launch";

const SALES = "zip;sold;amount\n01234;03/04/2026;10\n20095;05/06/2026;20\n80331;07/08/2026;12\nTotal;;42\n";
const ORDERS = "<shop><order><line>a</line><line>b</line></order><order><line>c</line></order></shop>";

test("a dropped file becomes a source with typed columns, and offers what only the user can decide", async () => {
  const designer = await launch({ files: { "sales.csv": SALES } });
  const point = await designer.pointIn(".canvas", 0.6, 0.6);
  await dropFile(designer, "sales.csv", point);
  await designer.sees(node("read_file"), "sales.csv");
  expect(Math.abs((await designer.pointIn(node("read_file"))).x - point.x)).toBeLessThan(24);
  await designer.sees(".choices", "Leave out");
  await designer.look("dropped");

  await designer.press("Leave out");
  await designer.press("Day first");
  await expect.poll(() => designer.column("sold")).toEqual(["2026-04-03", "2026-06-05", "2026-08-07"]);
  expect(await designer.column("zip")).toEqual(['"01234"', '"20095"', '"80331"']);
  expect(await designer.column("amount")).toEqual(["10", "20", "12"]);
});

test("a file chosen in the form gets suggestions, and the next keeps the columns that are set", async () => {
  const files = { "orders.xml": ORDERS, "a.csv": "n\n1\n", "b.csv": "n\n1.5\n" };
  const designer = await launch({ files, pipeline: { steps: [{ id: "read_file", type: "read_file", path: "" }] } });
  const afterChoosing = async (name) => {
    await chooseFile(designer, join(designer.home, name));
    await expect.poll(() => designer.with(labelled("Path"), (box) => box.getProperty("value"))).toBe(name);
    return (await designer.saved()).steps[0];
  };
  expect(await afterChoosing("orders.xml")).toMatchObject({ select: "shop.order", lists: ["line"] });
  expect(await afterChoosing("a.csv")).toEqual({
    id: "read_file",
    type: "read_file",
    path: "a.csv",
    columns: { n: "integer" },
  });
  expect((await afterChoosing("b.csv")).columns).toEqual({ n: "integer" });
});

test("an API's address is not tried while it is being typed, also when it is a parameter", async () => {
  const endpoint = await startEndpoint();
  const designer = await launch({
    pipeline: {
      params: { site: `${endpoint.url}/a` },
      connections: { api: { type: "http", base_url: "${site}" } },
      steps: [{ id: "read", type: "read_http", connection: "api", url: "/x", format: "jsonl" }],
    },
  });
  const asked = () => [...new Set(endpoint.take().map(({ url }) => url))];
  await expect.poll(asked).toEqual(["/a/x"]);
  for (const [panel, label, path] of [
    ["Parameters", "site", "/b"],
    ["Connections", "Base URL", "/c"],
  ]) {
    await designer.press(panel);
    await designer.type(label, `${endpoint.url}/half`);
    await designer.type(label, endpoint.url + path, Key.ENTER);
    await expect.poll(() => designer.count('[aria-busy="true"]')).toBe(0);
    expect(asked()).toEqual([`${path}/x`]);
  }
});
