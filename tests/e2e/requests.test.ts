import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { labelled } from "./support/designer";
import { startEndpoint } from "./support/endpoint";
import { launch } from "./support/launch";

const files = { "parts.csv": "sku,Qty,bin\nK7,10,a\nK8,4,b\n" };
const read = { id: "read", type: "read_file", path: "parts.csv", columns: { Qty: "integer" } };

test("a new writer lists its fields, so a column that comes later is not sent", async () => {
  const drop = { id: "drop", type: "script", code: "function xform(r) { delete r.bin; return r; }" };
  const steps = [read, { id: "map", type: "map_fields", map: {} }, drop];
  const designer = await launch({ files, pipeline: { steps } });
  await designer.select("drop");
  await designer.addStep("write_http");
  await designer.sees(labelled("Body"), '"Qty": {{Qty}}');
  await designer.press("Use the sandbox");
  await designer.type("Records per request", "50");
  await designer.select("map");
  await designer.type("New name of Qty", "stock", Key.ENTER);
  await designer.select("write_http");
  await designer.sees(labelled("Body"), '"stock": {{stock}}');
  await designer.run();

  writeFileSync(join(designer.home, "parts.csv"), "sku,Qty,cost\nK7,10,3\nK8,4,5\n");
  await designer.type("URL", "/parts");
  await designer.sees(".attached-result", "Record 1 →/parts");
  await designer.sees(".unsent", "Not sent: cost");
  await expect
    .poll(async () => JSON.parse((await designer.texts(".rendered-request pre"))[0]))
    .toEqual([{ sku: "K7", stock: 10 }]);
  await designer.look("request");
});

test("a pasted cURL command keeps its token out of the file, and one record is sent after a yes", async () => {
  const endpoint = await startEndpoint(({ body }) => (body.includes("K8") ? 422 : 201));
  const steps = [
    read,
    { id: "send", type: "write_http", connection: "", upsert: { method: "POST", url: "/" } },
    { id: "copy", type: "write_file", from: "read", path: "copy.csv" },
  ];
  const designer = await launch({ files, pipeline: { steps } });
  await designer.select("send");
  await designer.sees(".shelf", "K7");
  await designer.press("Paste a cURL");
  await designer.click("dialog textarea");
  await designer.keys(`curl -X PUT ${endpoint.url}/parts/ -H 'Authorization: Bearer canary-1' `);
  await designer.keys(`--json '{"sku": "A1", "quantity": 2, "shop": "north"}`);
  await designer.press("Fill in the request");
  await designer.sees("dialog .notice", "never closed");
  await designer.look("curl");
  await designer.click("dialog textarea");
  await designer.keys("'");
  await designer.press("Fill in the request");
  await designer.press("Side by side");
  await designer.sees(".rendered-request", '"quantity": 10');
  await designer.drag(await designer.pointIn(labelled("Insert sku")), await designer.pointIn(labelled("URL"), 0.9));
  await designer.sees(".rendered-request", `PUT ${endpoint.url}/parts/K7`);
  await designer.look("request-wide");
  expect((await designer.saved()).connections.api.auth.token).toBe("${secret:API_127_0_0_1_TOKEN}");
  expect(designer.read("test.pipeline.json")).not.toContain("canary");

  await designer.press("Send this one");
  await designer.sees("dialog", "Bearer ********");
  await designer.look("send-one");
  await designer.press("Cancel", "//dialog");
  expect(endpoint.take()).toEqual([]);
  await designer.press("Send this one");
  await designer.press(`Send to ${new URL(endpoint.url).host}`);
  await designer.sees("dialog", "The API answered 201");
  const [body] = await designer.texts("dialog .request pre");
  expect(endpoint.take()).toEqual([{ method: "PUT", url: "/parts/K7", authorization: "Bearer canary-1", body }]);
  await designer.press("Close", "//dialog");

  await designer.click(labelled("Try the record after"));
  await designer.sees(".rendered-request", "/parts/K8");
  await designer.press("Send this one");
  await designer.press("Send to", "//dialog");
  await designer.sees('dialog [role="status"]', "422");
  await designer.look("sent-one");
  expect(endpoint.take()).toHaveLength(1);
  expect(readdirSync(designer.home)).not.toContain("copy.csv");
});
