import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { Builder } from "selenium-webdriver";
import { waitForServer } from "selenium-webdriver/http/util.js";
import { findFreePort } from "selenium-webdriver/net/portprober.js";
import { onTestFinished } from "vitest";
import { Designer } from "./designer";

export const ROOT = resolve(import.meta.dirname, "../../..");
const BINARIES = process.env.PIPEWRIGHT_BINARIES ?? join(ROOT, "target/debug");
const PIPELINE_FILE = "test.pipeline.json";

/** The headless runner. It rejects unless the exit code is 0. */
export const runner = (args, cwd) => promisify(execFile)(join(BINARIES, "pipewright"), args, { cwd });

/** A home of its own, and no session bus, so that a test meets neither the user's files nor their keychain. */
function environmentIn(home) {
  const folders = ["CONFIG", "DATA", "CACHE", "STATE"].map((kind) => [`XDG_${kind}_HOME`, join(home, `.${kind}`)]);
  return {
    ...process.env,
    ...Object.fromEntries(folders),
    HOME: home,
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${join(home, "no-bus")}`,
    GDK_BACKEND: "x11",
    GSETTINGS_BACKEND: "memory",
    NO_AT_BRIDGE: "1",
    TAURI_WEBVIEW_AUTOMATION: "true",
  };
}

const asksForLeave = (pipeline) => /"type":"(http|sql)"|\$\{secret:/.test(JSON.stringify(pipeline ?? {}));

/**
 * Opens the real window for one test, with `files` in its home folder and `pipeline`, if any, open and its hosts allowed.
 * With `after`, it has the home of that earlier window, and `open` names a file there.
 */
export async function launch({ files = {}, pipeline, agree = true, after, open = pipeline && PIPELINE_FILE } = {}) {
  const home = after?.home ?? realpathSync(mkdtempSync(join(tmpdir(), "pipewright-")));
  const contents = pipeline ? { ...files, [PIPELINE_FILE]: JSON.stringify({ version: 1, ...pipeline }) } : files;
  for (const [name, text] of Object.entries(contents)) writeFileSync(join(home, name), text);

  const port = await findFreePort("127.0.0.1");
  const options = { env: environmentIn(home), cwd: home, stdio: "ignore", detached: true };
  const server = spawn("WebKitWebDriver", [`--port=${port}`], options);
  await once(server, "spawn");
  let designer;
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") {
      const folder = join(ROOT, "target/e2e");
      mkdirSync(folder, { recursive: true });
      await designer?.screenshot(join(folder, `${task.name.replace(/\W+/g, "-")}.png`)).catch(() => {});
    }
    // The driver leads a process group, which has the window and its web processes.
    process.kill(-server.pid, "SIGKILL");
    await once(server, "exit");
    if (!after) rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  });

  const url = `http://127.0.0.1:${port}`;
  await waitForServer(url, 60_000);
  const browser = { binary: join(BINARIES, "pipewright-desktop"), args: open ? [open] : [] };
  const launchedAt = Date.now();
  const driver = await new Builder()
    .usingServer(url)
    .withCapabilities({ browserName: "wry", "webkitgtk:browserOptions": browser })
    .build();
  designer = Object.assign(new Designer(driver, home, server.pid), { launchedAt });
  await designer.find(open ? ".react-flow__viewport:not([style*='translate(0px, 0px)'])" : ".example");
  if (agree && asksForLeave(pipeline)) await designer.agree();
  return designer;
}
