import { By, Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { labelled } from "./support/designer";
import { launch } from "./support/launch";

const result = (setting) => `[data-setting="${setting}"] .live-result`;

test("the formulas of a writer's results are tried on a pasted answer, and complete its fields", async () => {
  const upsert = { method: "POST", url: "/", results: { select: "items", failed: "status >= 400" } };
  const designer = await launch({
    files: { "bins.csv": ["n", ...Array.from({ length: 3000 }, (_, n) => n)].join("\n") },
    pipeline: {
      connections: { api: { type: "sandbox" } },
      steps: [
        { id: "read", type: "read_file", path: "bins.csv" },
        { id: "send", type: "write_http", connection: "api", upsert },
      ],
    },
  });
  await designer.select("send");
  await designer.sees('[aria-label="Would send"] .records-status .badge', "Sample");
  await designer.press("More settings", '//*[@data-setting="upsert"]');
  await designer.press("Paste an answer");
  await designer.click("dialog textarea");
  await designer.keys('{"items": [{"status": 201}, {"status": 422, "error": {"message": "No such bin"}}]}');
  await designer.press("Try it");
  await designer.sees(result("upsert/results/failed"), "false, true");

  await designer.type("Reason", "mesage", Key.ESCAPE);
  await designer.sees('[data-setting="upsert/results/reason"] .notice', "Did you mean error.message?");
  await designer.type("Reason", "error.m");
  await designer.click(By.xpath('//li[@role="option"][contains(., "error.message")]'));
  await designer.sees(result("upsert/results/reason"), "No such bin");
  await designer.look("results");
  expect(JSON.stringify(await designer.saved())).not.toContain("No such bin");
});

test("an IRI shows what it becomes for the chosen record", async () => {
  const subjects = [{ iri: "id:{{town}}", pairs: [{ predicate: "rdfs:label", field: "town" }] }];
  const designer = await launch({
    pipeline: {
      steps: [
        { id: "towns", type: "inline", records: [{ town: "Den Haag" }, { town: "Oslo" }] },
        { id: "rdf", type: "write_rdf", path: "towns.ttl", prefixes: { id: "https://example.com/" }, subjects },
      ],
    },
  });
  await designer.select("rdf");
  await designer.sees(result("subjects/0/iri"), "https://example.com/Den%20Haag");
  await designer.sees('[aria-label="Would write"] .records-status .badge', "All records");
  expect((await designer.texts(".request pre")).join().match(/@prefix id:/g)).toHaveLength(1);
  await designer.look("iri");
  await designer.click(labelled("Try the record after"));
  await designer.sees(result("subjects/0/iri"), "https://example.com/Oslo");
});
