import { join } from "node:path";
import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { launch } from "./support/launch";

const PIPE = {
  _id: "parcels",
  type: "pipe",
  source: { type: "embedded", entities: [{ _id: "1", city: "oslo", kg: 45 }] },
  transform: {
    type: "dtl",
    rules: {
      default: [
        ["copy", "kg"],
        ["if", ["gt", "_S.kg", 30], [["add", "by", "pallet"]]],
      ],
    },
  },
  pump: { schedule_interval: 60 },
};

const at = (setting) => `[data-setting="rules/default/${setting}"]`;

test("a Sesam pipe is imported, and its rules are edited in the form and as text", async () => {
  const designer = await launch({ files: { "pipe.json": JSON.stringify(PIPE) } });
  await designer.nativeKeys("ctrl+i");
  await designer.answerDialog("Import from GraphChain or Sesam", join(designer.home, "pipe.json"));
  await designer.sees("dialog", "pump");
  await designer.press("Close", "//dialog");
  await designer.select("dtl");
  await designer.sees(".grid", "pallet");

  await designer.click(".dtl-rule > .dtl-picker input");
  await designer.keys("add", Key.ENTER);
  await expect.poll(() => designer.count(`${at("2/1")} input:focus`)).toBe(1);
  await designer.keys("town");
  await designer.click(`${at("2/2")} input`);
  await designer.keys("_S.city");
  await designer.click(`${at("2/2")} [aria-label="Put value through a function"]`);
  await designer.keys("upp");
  await designer.look("dtl-picker");
  await designer.keys(Key.ENTER);
  await designer.sees(".grid", "OSLO");
  await designer.sees(".dtl-help", "In upper case.");
  await designer.look("dtl-form");

  await designer.press("Edit as text");
  const text = await designer.with(".dtl-text", (box) => box.getAttribute("value"));
  expect(text).toContain('["add", "town", ["upper", "_S.city"]]');
  await designer.click(".dtl-text");
  await designer.shortcut("a");
  await designer.keys('[["add", "n", ["lenght", "_S.city"]]]');
  await designer.sees(".dtl .notice", "There is no function lenght");
  await designer.look("dtl-text");
  await designer.press("Edit as a form");
  await designer.press("Use length");
  await designer.sees(`${at("0/2")} .dtl-name`, "length");

  await designer.click(`${at("0/2")} .dtl-name`);
  await designer.keys("hops", Key.ENTER);
  await designer.type("dataset", "orders o");
  await designer.sees(`${at("0/2/1/datasets/0")} .notice`, "There is no dataset orders");
  expect(await designer.count(".dtl .notice")).toBe(1);
  await designer.look("dtl-hops");
});
