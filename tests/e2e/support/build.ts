import { Key } from "selenium-webdriver";

const PATH = ["read_file", "map_fields", "script", "rules", "write_http"];

/** Drags a file source, a mapping, a script, rules and an HTTP writer onto the canvas, and wires them in that order. */
export async function dragPathTogether(designer) {
  for (const [place, type] of PATH.entries()) {
    await designer.dragFromPalette(
      type,
      await designer.pointIn(".canvas", 0.11 + place * 0.195, place % 2 ? 0.62 : 0.3),
    );
    if (place > 0) await designer.wire(PATH[place - 1], type);
  }
}

export async function chooseFile(designer, path) {
  await designer.select("read_file");
  await designer.click('.inspector [aria-label="Browse"]');
  await designer.answerDialog("Choose a file to read", path);
}

export async function rename(designer, names) {
  await designer.select("map_fields");
  for (const [from, to] of Object.entries(names)) await designer.type(`New name of ${from}`, to, Key.ENTER);
}

export async function writeScript(designer, code) {
  await designer.select("script");
  await designer.type("Code", code, Key.ESCAPE);
}

export async function rejectWhen(designer, condition, message) {
  await designer.select("rules");
  if ((await designer.count(".rule")) === 0) await designer.press("Add a rule");
  await designer.type("When", condition, Key.ESCAPE);
  await designer.choose("Action", "reject");
  await designer.type("Message", message);
}
