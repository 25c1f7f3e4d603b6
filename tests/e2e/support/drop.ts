import { execFileSync, spawn } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { windowNamed, xdotool } from "./designer";

/** Drags a file in from another program's window, which WebDriver cannot do, and lets go at a point of the page. */
export async function dropFile(designer, name, { x, y }) {
  const program = join(designer.home, "drag-source");
  const flags = execFileSync("pkg-config", ["--cflags", "--libs", "gtk+-3.0"], { encoding: "utf8" })
    .trim()
    .split(/\s+/);
  execFileSync("cc", [join(import.meta.dirname, "drag-source.c"), "-o", program, ...flags]);
  const env = { ...process.env, GDK_BACKEND: "x11", NO_AT_BRIDGE: "1" };
  const source = spawn(program, [join(designer.home, name)], { env, stdio: "ignore" });
  onTestFinished(() => void source.kill());

  await expect.poll(() => windowNamed("Files")).not.toBe("");
  await xdotool("mousemove", "--window", await windowNamed("Files"), "20", "10", "mousedown", "1");
  // The two windows exchange messages at each move, so the pointer keeps moving until the canvas answers.
  let moves = 0;
  await expect
    .poll(async () => {
      await xdotool("mousemove", String(x + (moves++ % 2)), String(y));
      return designer.count(".drop-zone");
    })
    .toBe(1);
  await designer.look("dropping");
  await xdotool("mouseup", "1");
  await expect.poll(() => designer.count(".drop-zone")).toBe(0);
}
