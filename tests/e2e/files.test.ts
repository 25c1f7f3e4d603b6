import { join } from "node:path";
import { expect, test } from "vitest";
import { labelled, node } from "./support/designer";
import { launch } from "./support/launch";

const COPY = {
  files: { "bins.csv": "bin\n007\n", "damaged.json": '{"steps": [\n{"id": }' },
  pipeline: {
    steps: [
      { id: "read", type: "read_file", path: "bins.csv" },
      { id: "write", type: "write_file", path: "old.jsonl" },
    ],
  },
};

test("unsaved work is guarded, and a damaged file is named and left alone", async () => {
  const designer = await launch(COPY);
  await designer.type("Name of pipeline", "Bins");
  await designer.click(labelled("New"));
  await designer.press("Cancel", "//dialog");
  await designer.sees(".document-title", "Unsaved");

  await designer.click(labelled("New"));
  await designer.press("Save", "//dialog");
  await designer.find(".welcome");
  expect(JSON.parse(designer.read("test.pipeline.json")).name).toBe("Bins");

  await designer.click(labelled("Open"));
  await designer.answerDialog("Open a pipeline", join(designer.home, "damaged.json"));
  await designer.sees("dialog", "damaged.json is damaged, and was left as it is: line 2, column 8");
  await designer.press("Close", "//dialog");

  await designer.click(labelled("Open"));
  await designer.answerDialog("Open a pipeline", join(designer.home, "test.pipeline.json"));
  await designer.sees(node("write"), "Ready");
});

test("the native menu undoes one step at a time, and Quit asks about unsaved work", async () => {
  const designer = await launch(COPY);
  await designer.addStep("filter");
  await designer.addStep("compute");
  await designer.find(node("compute"));
  await designer.nativeKeys("ctrl+z");
  await expect.poll(() => designer.count(node("compute"))).toBe(0);

  await designer.nativeKeys("ctrl+q");
  await designer.sees("dialog", "Save your changes?");
  expect(await designer.count(node("filter"))).toBe(1);
  await designer.nativeKeys("Escape");
  await expect.poll(() => designer.count("dialog")).toBe(0);

  await designer.nativeKeys("ctrl+s");
  await expect.poll(() => designer.count(".document-title .badge")).toBe(0);
  expect(await designer.isOpen()).toBe(true);
  await designer.nativeKeys("ctrl+q");
  await expect.poll(() => designer.isOpen()).toBe(false);
});
