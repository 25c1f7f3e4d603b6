import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { labelled } from "./support/designer";
import { launch } from "./support/launch";

test("records and lists are built in rows, in a typed record and in an operation's payload", async () => {
  const operations = { close: { method: "POST", url: "/close" } };
  const designer = await launch({
    pipeline: {
      connections: { api: { type: "sandbox", operations } },
      steps: [{ id: "typed", type: "inline", records: [{ note: "", lines: null }] }],
    },
  });
  await designer.press("Operations");
  await designer.press("close");
  await designer.press("More settings", '//*[@class="operation"]');
  await designer.press("Make it a record");
  await designer.choose("Shape of Payload", "record");
  await designer.type("Add a field to Payload", "reason", Key.ENTER);
  await designer.type("Value of reason in Payload", "{{ entity.why }}");
  await designer.press("Close", "//dialog");
  await designer.sees(labelled("Edit Payload"), "1 field");
  await designer.look("payload");

  await designer.select("typed");
  await designer.type("note of record 1", "[1] first");
  const lines = "lines of record 1";
  await designer.click(labelled(lines));
  await designer.keys(Key.TAB, Key.ENTER);
  await designer.choose(`Shape of ${lines}`, "list");
  await designer.press("Add an item");
  await designer.choose(`Shape of ${lines} 1`, "record");
  await designer.type(`Add a field to ${lines} 1`, "bin", Key.ENTER);
  await designer.find(`${labelled(`Value of bin in ${lines} 1`)}:focus`);
  await designer.keys("007");
  await designer.press("Add an item");
  await designer.find(`${labelled(`Value of bin in ${lines} 2`)}:focus`);
  await designer.keys("7");
  await designer.look("value-tree");
  await designer.keys(Key.ESCAPE);
  await designer.sees(labelled(`Edit ${lines}`), "2 items");
  await designer.look("typed-records");

  const { connections, steps } = await designer.saved();
  expect(steps[0].records).toEqual([{ note: "[1] first", lines: [{ bin: "007" }, { bin: 7 }] }]);
  expect(connections.api.operations.close.payload).toEqual({ reason: "{{ entity.why }}" });
});
