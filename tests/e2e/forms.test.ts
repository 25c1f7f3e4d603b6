import { By, Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { labelled } from "./support/designer";
import { launch } from "./support/launch";

const PARTS = { "parts.csv": 'Part no,Qty,Town,Colour,if\nK7,10,Oslo,red,a\nK8,4,"Ri""ga",blue,b\nK9,6,Oslo,red,c\n' };
const READ = { id: "read", type: "read_file", path: "parts.csv" };

const open = (...steps) => launch({ files: PARTS, pipeline: { steps: [READ, ...steps] } });
const box = (designer, label) => designer.texts(`.cm-content[aria-label="${label}"]`);

async function dragOnto(designer, from, to, ...where) {
  await expect.poll(() => designer.count('[aria-busy="true"]')).toBe(0);
  await designer.drag(await designer.pointIn(from), await designer.pointIn(to, ...where));
}

test("fields are joined to a pasted target, and later steps follow in one undo step", async () => {
  const later = [
    { id: "keep", type: "filter", where: 'Town != "Town"' },
    { id: "code", type: "script", code: "function xform(r) { r.n = r.Qty; return r; }" },
  ];
  const designer = await open({ id: "map", type: "map_fields", map: {} }, ...later);
  await designer.select("map");
  await designer.sees(".mapping-source", "K7");
  await designer.press("Paste a sample");
  await designer.click("dialog textarea");
  await designer.keys('{"quantity": 1, "depot": {"city": "Bern"}, "sku": "X", "tint": "pink"}');
  await designer.press("Suggest matches");
  await designer.sees(".mapping-open", "4 target fields");
  await designer.look("mapping");

  await designer.press("Accept 2 suggestions");
  await designer.sees(".rename-report", "it mentions Qty, which is now quantity");
  expect((await designer.saved()).steps[2].where).toBe('depot.city != "Town"');
  await designer.look("mapping-followed");
  await designer.click(labelled("Undo"));
  expect((await designer.saved()).steps).toMatchObject([{}, {}, ...later]);
  await designer.sees(".mapping-open", "4 target fields");
  await designer.click(labelled("Redo"));

  await dragOnto(designer, '[data-field="Part no"]', '[data-target="sku"]');
  await designer.sees(".mapping-open", "1 target field ");
  await designer.type("Source of tint", "col", Key.ARROW_DOWN, Key.ENTER);
  await designer.press("Remove the 1 field");
  await designer.type("New name of Town", "town name", Key.ENTER);
  await expect.poll(() => designer.column("town name")).toEqual(["Oslo", 'Ri"ga', "Oslo"]);
  const { steps } = await designer.saved();
  expect(steps[1].map).toEqual({ Qty: "quantity", Town: "town name", "Part no": "sku", Colour: "tint", if: null });
  expect(steps[2].where).toBe('record["town name"] != "Town"');
});

test("targets are filled by keyboard alone, and one that gets another source keeps its uses", async () => {
  const designer = await open(
    { id: "map", type: "map_fields", map: {} },
    { id: "keep", type: "filter", where: "true" },
  );
  await designer.select("map");
  await designer.sees(".mapping-source", "K7");
  await designer.with(".mapping > .add-button", (button) => button.sendKeys(Key.ENTER));
  await designer.find("dialog textarea:focus");
  await designer.keys('{"x": 1, "y": 2}', Key.TAB, Key.TAB, Key.ENTER);
  await designer.sees(".mapping-open", "2 target fields");
  await designer.find(".mapping > .add-button:focus");
  await designer.keys(Key.TAB, "tow", Key.ARROW_DOWN, Key.ENTER, "qt", Key.ARROW_DOWN, Key.ENTER);
  await designer.find(`${labelled("New name of Qty")}:focus`);
  await expect.poll(() => designer.column("y")).toEqual(['"10"', '"4"', '"6"']);

  await designer.select("keep");
  await designer.type("Keep records where", 'x != ""', Key.ESCAPE);
  await designer.select("map");
  await dragOnto(designer, '[data-field="Colour"]', labelled("New name of Town"));
  await expect.poll(() => designer.column("x")).toEqual(["red", "blue", "red"]);
  // A name that is still being typed is in what is saved.
  await designer.type("New name of if", "z");
  const { steps } = await designer.saved();
  expect([steps[1].map, steps[2].where]).toEqual([{ Qty: "y", Colour: "x", if: "z" }, 'x != ""']);
});

test("a field is dragged in with the spelling of its box, and the chosen record's result shows", async () => {
  const designer = await open(
    { id: "calc", type: "compute", set: { twice: "to_number(Qty) * 2", label: "" } },
    { id: "code", type: "script", code: "function xform(part) {\n  part.big = part.twice > 10;\n  return part;\n}" },
  );
  await designer.select("calc");
  await designer.sees('[data-setting="set/twice"] .live-result', "Record 1 →20");
  await dragOnto(designer, labelled("Insert Part no"), labelled("Formula for label"));
  await expect.poll(() => box(designer, "Formula for label")).toEqual(['record["Part no"]']);
  await designer.keys(" + ");
  await designer.click(labelled("Insert if"));
  await designer.sees('[data-setting="set/label"] .live-result', "K7a");
  await designer.keys(" + ");
  await dragOnto(designer, '[role="columnheader"][aria-label="Town"] strong', labelled("Formula for label"), 0.97, 0.9);
  await designer.click(labelled("Try the record after"));
  await designer.sees('[data-setting="set/label"] .live-result', 'Record 2 →K8bRi"ga');
  await designer.look("formulas");
  await designer.press("Functions");
  await designer.type("Search the functions", "lower");
  await designer.sees(".shelf-function", '"ada@example.com"');
  await designer.look("functions");

  await designer.select("code");
  await designer.sees(".script-result", "bigfalse");
  await designer.look("script");
  await dragOnto(designer, labelled("Insert Part no"), ".cm-line:nth-child(3)", 0.95);
  await designer.sees(".cm-content", 'return part;part["Part no"]');
});

test("a condition is built without typing a formula, and follows its text", async () => {
  const designer = await open({ id: "keep", type: "filter", where: "true" });
  await designer.select("keep");
  await designer.pick("Add a condition", "Qty");
  await designer.choose("Comparison for Qty", "greater");
  await designer.type("Value for Qty", "5");
  await expect.poll(() => designer.column("Part no")).toEqual(["K7", "K9"]);
  await designer.pick("Add a condition", "Town");
  await designer.choose("Which must hold", "any");
  await designer.type("Value for Town", 'Ri"ga');
  await expect.poll(() => box(designer, "Keep records where")).toEqual(['to_number(Qty) > 5 || Town == "Ri\\"ga"']);
  await expect.poll(() => designer.column("Part no")).toEqual(["K7", "K8", "K9"]);
  await designer.look("condition");

  await designer.type("Keep records where", 'Twon in ["Oslo"]', Key.ESCAPE);
  await designer.find(`${labelled("Comparison for Twon")} option[value="one_of"]:checked`);
  await designer.select("read");
  await designer.press("Problems", '//*[@class="tabs"]');
  await designer.click(".problem-row .notice");
  await designer.find(".cm-focused");
  await designer.keys("Colour");
  await expect.poll(() => box(designer, "Keep records where")).toEqual(['Colour in ["Oslo"]']);
  await designer.type("Keep records where", "len(Town) > 4", Key.ESCAPE);
  await designer.sees(".condition-builder", "edited as text");
});

test("rules show their hits, and are reordered by dragging and by keyboard", async () => {
  const rules = [
    { name: "red", when: 'Colour == "red"', then: [{ reject: "{{Part no}} is red" }] },
    { name: "Oslo", when: 'Town == "Oslo"', then: [{ tag: "from {{Town}}" }] },
    { name: "all", when: "true", then: [{ set: { seen: "true" } }] },
  ];
  const designer = await open({ id: "check", type: "rules", rules });
  const hits = () => designer.texts(".rule > .badge");
  await designer.select("check");
  await expect.poll(hits).toEqual(["2 hits", "0 hits", "1 hit"]);
  await designer.sees(".rule-outcome", "K7 is red");
  await designer.look("rules");
  await designer.click(labelled("Widen the settings"));
  await designer.find('.rules[data-wide="true"]');
  await dragOnto(designer, labelled("Move red"), '.rule[aria-label="Oslo"]');
  await expect.poll(hits).toEqual(["2 hits", "2 hits", "1 hit"]);
  await designer.keys(Key.ARROW_DOWN);
  await expect.poll(hits).toEqual(["2 hits", "3 hits", "2 hits"]);
  await designer.press("Add a rule");
  await designer.pick("Add a condition", "Colour");
  await designer.pick("Value for Colour", "blue");
  await designer.look("rules-wide");
  const saved = (await designer.saved()).steps[1].rules;
  expect(saved.map(({ name }) => name)).toEqual(["Oslo", "all", "red", "Rule 4"]);
  expect(saved[3].when).toBe('Colour == "blue"');
});

test("a source shows the settings of its format, and a short pair of linked data has a form", async () => {
  const subjects = [{ iri: "http://example.com/{{Part no}}", pairs: [["http://example.com/in", { field: "Town" }]] }];
  const designer = await open({ id: "rdf", type: "write_rdf", path: "out.nt", subjects });
  const shown = () => designer.texts(".inspector .field-label");
  await designer.select("read");
  await designer.press("More settings");
  await expect.poll(shown).not.toContain("Sheets");
  expect(await shown()).toContain("Delimiter");
  await designer.choose("Format", "xlsx");
  await expect.poll(shown).toContain("Sheets");
  expect(await shown()).not.toContain("Delimiter");
  await designer.click(labelled("Undo"));

  await designer.select("rdf");
  await designer.type("Predicate", "http://example.com/is");
  await designer.click(By.xpath('//*[@data-setting="subjects/0/pairs/0/1/field"]//*[@role="textbox"]'));
  await designer.shortcut("a");
  await designer.click(labelled("Insert Colour"));
  await expect.poll(() => box(designer, "Field")).toEqual(["Colour"]);
  expect((await designer.saved()).steps[1].subjects[0].pairs).toEqual([["http://example.com/is", { field: "Colour" }]]);
});
