import { execFile } from "node:child_process";
import { existsSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { promisify } from "node:util";
import { By, Key } from "selenium-webdriver";
import { expect } from "vitest";

const PATIENCE_MS = 45_000;

export const xdotool = async (...args) => (await promisify(execFile)("xdotool", args)).stdout.trim();
export const windowNamed = (title) => xdotool("search", "--onlyvisible", "--name", `^${title}$`).catch(() => "");

export const node = (id) => `.react-flow__node[data-id="${id}"]`;
export const labelled = (label) => `:is(input, select, button, .cm-content)[aria-label="${label}"]`;

/** The window as a user works it: with the pointer and the keyboard. Scripts only read what is on screen. */
export class Designer {
  constructor(driver, home, driverPid) {
    this.driverPid = driverPid;
    this.driver = driver;
    this.home = home;
  }

  /** Tries again while the element is missing, disabled, covered or being redrawn. */
  async with(locator, action) {
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      try {
        return await action(await this.driver.findElement(typeof locator === "string" ? By.css(locator) : locator));
      } catch (error) {
        if (Date.now() > deadline) throw new Error(`Gave up on ${locator}`, { cause: error });
        await pause(100);
      }
    }
  }

  find(css) {
    return this.with(css, (element) => element);
  }

  /** Waits out a refresh of the preview, whose problems can move things from under the pointer. */
  click(locator) {
    return this.with(locator, async (element) => {
      if ((await this.count('[aria-busy="true"]')) > 0) throw new Error("The preview is refreshing.");
      if (!(await element.isEnabled())) throw new Error("It is disabled.");
      await element.click();
    });
  }

  /** Clicks the button whose text starts with `text`. */
  press(text, within = "") {
    return this.click(By.xpath(`${within}//button[starts-with(normalize-space(), "${text}")]`));
  }

  /** Replaces the text of an input or a code editor. */
  async type(label, ...keys) {
    await this.click(labelled(label));
    await this.shortcut("a");
    await this.keys(Key.DELETE, ...keys);
  }

  keys(...keys) {
    return this.driver
      .actions()
      .sendKeys(...keys)
      .perform();
  }

  shortcut(key) {
    return this.driver.actions().keyDown(Key.CONTROL).sendKeys(key).keyUp(Key.CONTROL).perform();
  }

  /** Presses a key while others are held. */
  chord(...keys) {
    const held = keys.slice(0, -1);
    const pressed = held.reduce((actions, key) => actions.keyDown(key), this.driver.actions()).sendKeys(keys.at(-1));
    return held.reduce((actions, key) => actions.keyUp(key), pressed).perform();
  }

  /** Looks at the hosts of a pipeline that came from elsewhere, and allows them. */
  async agree() {
    await this.chord(Key.CONTROL, Key.SHIFT, "a");
    await this.with("dialog .primary", (button) => button.click());
    await expect.poll(() => this.count('dialog, .banner[data-tone="warning"]')).toBe(0);
  }

  choose(label, value) {
    return this.click(`${labelled(label)} option[value="${value}"]`);
  }

  select(id) {
    return this.click(`${node(id)} strong`);
  }

  /** The point at the given fractions of an element's width and height. */
  pointIn(css, across = 0.5, down = 0.5) {
    return this.with(css, async (element) => {
      const box = await this.driver.executeScript("return arguments[0].getBoundingClientRect().toJSON()", element);
      return { x: Math.round(box.x + box.width * across), y: Math.round(box.y + box.height * down) };
    });
  }

  drag(from, to) {
    const halfway = { x: Math.round((from.x + to.x) / 2), y: Math.round((from.y + to.y) / 2) };
    const at = (point) => ({ ...point, duration: 0 });
    return this.driver.actions().move(at(from)).press().move(at(halfway)).move(at(to)).release().perform();
  }

  /** Goes through the palette's families until the step shows. */
  async paletteItem(type) {
    const item = `.palette-item[data-type="${type}"]`;
    for (const family of ["source", "transform", "logic", "writer"]) {
      if ((await this.count(item)) === 0) await this.click(`.families [data-tab="${family}"]`);
    }
    return item;
  }

  async addStep(type) {
    await this.click(await this.paletteItem(type));
  }

  async dragFromPalette(type, to) {
    await this.drag(await this.pointIn(await this.paletteItem(type)), to);
    await this.find(`${node(type)}.selected`);
  }

  async wire(from, to, port = "main", inlet = "$input") {
    const before = await this.count(".react-flow__edge");
    await expect.poll(() => this.driver.findElement(By.css(node(to))).isDisplayed()).toBe(true);
    await this.drag(
      await this.pointIn(`${node(from)} [data-handleid="${port}"]`),
      await this.pointIn(`${node(to)} [data-handleid="${inlet}"]`),
    );
    await expect.poll(() => this.count(".react-flow__edge")).toBe(before + 1);
  }

  texts(css) {
    return this.driver.executeScript(
      "return [...document.querySelectorAll(arguments[0])].map((it) => it.textContent)",
      css,
    );
  }

  async count(css) {
    return (await this.texts(css)).length;
  }

  /** Waits until what matches `css` has `text` in it. */
  sees(css, text) {
    return expect.poll(async () => (await this.texts(css)).join("\n")).toContain(text);
  }

  column(name) {
    return this.texts(`.grid [data-column="${name}"]`);
  }

  async run(result = "Run succeeded") {
    await this.click(".toolbar .run.primary");
    await this.awaitRun(result);
  }

  /** Waits for a run to reach `result`, and confirms its dry pass if it has one. */
  awaitRun(result = "Run succeeded") {
    const confirm = By.css("dialog:has(.dry-pass) footer button:last-child:enabled");
    const status = async () => {
      for (const button of await this.driver.findElements(confirm)) await button.click().catch(() => {});
      return (await this.count(".dry-pass")) > 0 ? "dry pass" : (await this.texts(".run-result")).join("\n");
    };
    return expect.poll(status).toContain(result);
  }

  /** Types a path into the native file dialog with this title. */
  async answerDialog(title, path) {
    await expect.poll(() => windowNamed(title)).not.toBe("");
    await xdotool("windowfocus", "--sync", await windowNamed(title));
    await xdotool("key", "ctrl+l", "ctrl+a");
    await xdotool("type", "--delay", "25", path);
    // The dialog ignores Return until it has looked the path up.
    await expect
      .poll(async () => (await windowNamed(title)) && (await xdotool("key", "Return")) + "open", { interval: 1000 })
      .toBe("");
  }

  /** Presses keys on the display itself, where the native menus get them before the page does. */
  async nativeKeys(keys) {
    await xdotool("windowfocus", "--sync", await windowNamed(".* Pipewright"));
    await xdotool("key", keys);
  }

  /** The app's. It is the driver's only child. */
  get pid() {
    return Number(readFileSync(`/proc/${this.driverPid}/task/${this.driverPid}/children`, "utf8"));
  }

  /** Ends the app as a crash would, with no chance to tidy up. */
  async kill() {
    const { pid } = this;
    expect(readlinkSync(`/proc/${pid}/exe`)).toContain("pipewright-desktop");
    process.kill(pid, "SIGKILL");
    await expect.poll(() => existsSync(`/proc/${pid}/exe`)).toBe(false);
  }

  async isOpen() {
    return (await windowNamed(".* Pipewright")) !== "";
  }

  read(name) {
    return readFileSync(join(this.home, name), "utf8");
  }

  /** The pipeline as it is once saved. */
  async saved() {
    await this.shortcut("s");
    await expect.poll(() => this.count(".document-title .badge")).toBe(0);
    return JSON.parse(this.read("test.pipeline.json"));
  }

  /** Picks one of the names that a box suggests. */
  async pick(label, name) {
    await this.click(labelled(label));
    await this.click(By.xpath(`//*[@role="option"][span[1]="${name}"]`));
  }

  /** Keeps a picture of the window in each theme, if `PIPEWRIGHT_SCREENSHOTS` names a folder. */
  async look(name) {
    const folder = process.env.PIPEWRIGHT_SCREENSHOTS;
    if (!folder) return;
    for (const theme of ["dark", "light"]) {
      await this.driver.executeScript("document.documentElement.dataset.theme = arguments[0]", theme);
      await this.screenshot(join(folder, `${name}-${theme}.png`));
    }
  }

  /**
   * With an emulated graphics card WebDriver pictures the last frame that was finished, however old, so two are waited
   * for. With none it waits for the next frame, so an unseen pixel keeps changing until it has its picture.
   */
  async screenshot(path) {
    const pixel = await this.driver.executeAsyncScript((done) => {
      const element = document.body.appendChild(document.createElement("div"));
      Object.assign(element.style, { position: "fixed", top: 0, width: "1px", height: "1px" });
      element.animate({ background: ["#0000", "#0001"] }, { duration: 200, iterations: Infinity });
      requestAnimationFrame(() => requestAnimationFrame(() => done(element)));
    });
    writeFileSync(path, await this.driver.takeScreenshot(), "base64");
    await this.driver.executeScript((element) => element.remove(), pixel);
  }
}
