import { join } from "node:path";
import { expect, test } from "vitest";
import { launch } from "./support/launch";

const CHAIN = [
  { id: "p", name: "Depot intake", stepIds: ["s", "r"] },
  {
    id: "s",
    name: "Number",
    funcName: "number",
    jsBase64: btoa("var n = 0; function number(d) { console.log('saw', d.kg); d.n = ++n; return d }"),
  },
  { id: "r", name: "Vet", ruleIds: ["h"] },
  {
    id: "h",
    name: "heavy",
    whenBase64: btoa('$r : Map(this["kg"] > 30)'),
    thenBase64: btoa('$r.put("by", "pallet");'),
  },
];

test("a GraphChain pipeline is imported, shows what its script and rules do, and is exported", async () => {
  const designer = await launch({
    files: { "chain.json": JSON.stringify(CHAIN), "in.jsonl": '{"kg":45}\n{"kg":2}\n' },
  });
  await designer.nativeKeys("ctrl+i");
  await designer.answerDialog("Import from GraphChain or Sesam", join(designer.home, "chain.json"));
  await designer.sees("dialog", "The pipeline was imported");
  await designer.look("imported");
  await designer.press("Close", "//dialog");
  await designer.sees(".document-title", "Unsaved");
  await designer.press("Parameters");
  await designer.type("input", "in.jsonl");

  await designer.select("number");
  await designer.sees(".inspector .notice", "one core");
  await designer.press("Log", '//*[@aria-label="Ports"]');
  await designer.sees(".record-note", "Record 2Log saw 2");
  await designer.look("script");
  await designer.select("vet");
  await designer.sees(".inspector .tallies", "heavy: 1");
  await designer.press("Rules fired");
  await designer.sees(".record-note", "pallet");
  await designer.look("rules");

  await designer.nativeKeys("ctrl+shift+g");
  await designer.answerDialog("Export to GraphChain", join(designer.home, "out.json"));
  await designer.sees("dialog", "Exported to GraphChain");
  expect(JSON.parse(designer.read("out.json")).rules).toMatchObject([{ name: "heavy" }]);
});
