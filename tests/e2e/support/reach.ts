import { Key } from "selenium-webdriver";

const CONTROLS = "button, input, select, textarea, a[href], [contenteditable='true'], [tabindex]";

/** Each is one stop for Tab, and the arrows move within it. */
const COMPOSITES = "[role='tablist'], [role='grid'], [role='application'], .journey, .trouble-list, .request-list";

/** What answers the pointer without being a control, with the keys that do the same. */
const KEYED = {
  ".canvas *": "the keys of the canvas, and the Steps menu",
  ".mapping-source": "the box beside it, and the source box of a target field",
  ".problem-text": "the Show button beside it",
  ".grid .heading": "Alt+Down for its menu, and completion for its name",
  ".grid .column-edge": "Shift+Left and Shift+Right",
  "dialog.picker, dialog.popover": "Escape",
  "dialog.picker [role='option']": "the arrows and Enter",
};

/** Runs in the page. Starts at the first control, and notes how each one looks once a key has taken the focus there. */
function startWalk(css, controls) {
  const stops = [...document.querySelector(css).querySelectorAll(controls)].filter(
    (control) => control.tabIndex >= 0 && !control.disabled && control.checkVisibility(),
  );
  // A code editor shows its focus on the frame around it, and a list on its chosen row.
  const looksOf = (control) =>
    [control, control.closest(".code") ?? control.querySelector("[aria-current='true']") ?? control]
      .flatMap((element) => [getComputedStyle(element), getComputedStyle(element, "::after")])
      .flatMap(({ outline, border, boxShadow }) => [outline, border, boxShadow])
      .concat(control.getAttribute("aria-activedescendant") && document.activeElement === control)
      .join();
  const reached = new Map();
  const note = () => reached.set(document.activeElement, looksOf(document.activeElement));
  document.addEventListener("keyup", note, true);
  window.walk = { reached, looksOf, note };
  document.activeElement.blur();
  stops[0].focus({ focusVisible: true });
  return stops.length + document.querySelectorAll(`${css} .cm-content`).length;
}

/** Runs in the page. */
function endWalk(css, controls, composites, keyed) {
  const { reached, looksOf, note } = window.walk;
  document.removeEventListener("keyup", note, true);
  const last = document.activeElement;
  last.blur();
  const holdsReached = (element) => [...reached.keys()].some((stop) => element?.contains(stop));
  const nameOf = (element) =>
    element.ariaLabel || element.labels?.[0]?.textContent || (element.matches("button, a") && element.textContent);
  const handlersOf = (element) => Object.entries(element).find(([key]) => key.startsWith("__reactProps"))?.[1] ?? {};

  const faultOf = (element) => {
    if (element.matches(controls)) {
      if (!/[\p{L}\d]/u.test(nameOf(element) || "")) return "has no name";
      if (reached.has(element)) return reached.get(element) === looksOf(element) && "does not show its focus";
      return !element.disabled && !holdsReached(element.closest(composites)) && "is out of reach";
    }
    const takesPointer = Object.keys(handlersOf(element)).some((key) => /^on(\w*Click|\w+erDown|Mouse|Drag)/.test(key));
    if (takesPointer && !element.matches(keyed)) return "answers only the pointer";
    const { overflowX, overflowY } = getComputedStyle(element);
    const scrolls =
      (overflowY === "auto" && element.scrollHeight > element.clientHeight + 1) ||
      (overflowX === "auto" && element.scrollWidth > element.clientWidth + 1);
    return scrolls && !element.querySelector(`${controls}, [role='option']`) && "scrolls only by pointer";
  };
  const faults = [...document.querySelectorAll(`${css} *`)].flatMap((element) => {
    const fault = element.checkVisibility() && !element.matches(".cm-scroller") && faultOf(element);
    return fault ? `${element.cloneNode().outerHTML.slice(0, 120)} ${fault}` : [];
  });
  last.focus();
  return faults;
}

/** Goes through a part of the window with Tab, and lists what someone without a pointer could not use there. */
export async function keyboardFaults(designer, css) {
  await designer.find(`${css} :is(${CONTROLS})`);
  const stops = await designer.driver.executeScript(startWalk, css, CONTROLS);
  await designer.keys(Key.SHIFT, ...Array(stops - 1).fill(Key.TAB));
  return designer.driver.executeScript(endWalk, css, CONTROLS, COMPOSITES, Object.keys(KEYED).join());
}
