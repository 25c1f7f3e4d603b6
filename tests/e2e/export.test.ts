import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { labelled } from "./support/designer";
import { launch, runner } from "./support/launch";

test("the dialog shows the files first, and the export holds what is on screen", async () => {
  const designer = await launch({
    files: { "bins.csv": "bin\n007\n" },
    pipeline: {
      name: "Bins",
      steps: [
        { id: "read", type: "read_file", path: "bins.csv" },
        { id: "write", type: "write_file", path: "old.jsonl" },
      ],
    },
  });
  await designer.select("write");
  await designer.type("Path", "/srv/bins.jsonl");
  await designer.press("Export");
  await designer.sees(".export-files nav", "bins.csv");
  await designer.sees(".export-files pre", "must be given");
  await designer.look("export-bundle");

  await designer.choose("Run it with", "kubernetes");
  await designer.type("Schedule", "at two");
  await designer.sees(".export-result", "five fields");
  await designer.type("Schedule", "15 3 * * 1-5");
  await designer.type("Value of write_path", "/data/bins.jsonl");
  await designer.press("kubernetes.yaml");
  await designer.sees(".export-files pre", 'schedule: "15 3 * * 1,2,3,4,5"');
  await designer.look("export-kubernetes");
  await designer.press("bundle/run.sh");
  await designer.sees(".export-files pre", "write_path=/data/bins.jsonl");

  const folder = join(designer.home, "jobs/test-development-kubernetes");
  mkdirSync(join(designer.home, "jobs"));
  await designer.press("Write the files");
  await designer.answerDialog("Choose where to put the export", join(designer.home, "jobs"));
  await designer.sees("dialog footer", `Written to ${folder}`);
  await designer.look("export-written");
  expect(existsSync(join(folder, "kubernetes.yaml"))).toBe(true);

  await runner(["run", join(folder, "bundle/test.pipeline.json"), "--param=write_path=bins.jsonl"], designer.home);
  expect(designer.read("bins.jsonl")).toBe('{"bin":"007"}\n');
  expect(designer.read("test.pipeline.json")).toContain("old.jsonl");
});

test("a token in a header blocks the export", async () => {
  const upsert = { method: "PUT", url: "/bins/{{bin}}", headers: { Authorization: "Bearer typed-in" } };
  const designer = await launch({
    pipeline: {
      connections: { api: { type: "sandbox" } },
      steps: [
        { id: "bins", type: "inline", records: [{ bin: "007" }] },
        { id: "send", type: "write_http", connection: "api", upsert },
      ],
    },
  });
  await designer.press("Export");
  await designer.sees(".export-result", "this credential is written in the pipeline file");
  await designer.look("export-refused");
  expect(await designer.count("dialog .primary:disabled")).toBe(1);
  expect(await designer.count(`dialog ${labelled("Run it with")}:focus`)).toBe(1);
});
