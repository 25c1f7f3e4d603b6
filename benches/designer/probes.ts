// The functions that are given to the driver run in the page, so they can use nothing of this module.

/** Milliseconds from a key's press until the window has painted a change to the text of what matches `css`. */
export async function keyToPaint(designer, key, css) {
  await designer.driver.executeScript((watched) => {
    const text = () => document.querySelector(watched)?.value ?? document.querySelector(watched)?.textContent;
    const before = text();
    window.probed = new Promise((resolve) => {
      const onKey = ({ timeStamp }) => {
        const onFrame = () => {
          if (text() === before || text() === undefined) return void requestAnimationFrame(onFrame);
          // A task that is queued in a frame's callback runs once that frame is painted.
          setTimeout(() => resolve(performance.now() - timeStamp));
        };
        requestAnimationFrame(onFrame);
      };
      window.addEventListener("keydown", onKey, { once: true, capture: true });
    });
  }, css);
  await designer.keys(key);
  return designer.driver.executeScript(() => window.probed);
}

/** Milliseconds from the press that `act` makes until the window has painted what matches `css` with such a text. */
export async function pressToPaint(designer, act, css, pattern = "") {
  await designer.driver.executeScript(
    (watched, wanted) => {
      const isThere = () => [...document.querySelectorAll(watched)].some((it) => it.textContent.match(wanted));
      window.probed = new Promise((resolve) => {
        const onPress = ({ timeStamp }) => {
          // A look in each frame would take the processor from a long run.
          const observer = new MutationObserver(() => {
            if (!isThere()) return;
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
          });
          observer.observe(document.body, { subtree: true, childList: true, characterData: true, attributes: true });
        };
        window.addEventListener("pointerdown", onPress, { once: true, capture: true });
      });
    },
    css,
    pattern,
  );
  await act();
  return designer.driver.executeScript(() => window.probed);
}

/** The milliseconds between the window's frames while `act` goes on. */
export async function framesDuring(designer, act) {
  await designer.driver.executeScript(() => {
    const stamps = (window.probedFrames = []);
    const onFrame = () => {
      stamps.push(performance.now());
      if (window.probedFrames === stamps) requestAnimationFrame(onFrame);
    };
    requestAnimationFrame(onFrame);
  });
  await act();
  const stamps = await designer.driver.executeScript(() => [window.probedFrames, (window.probedFrames = null)][0]);
  return stamps.slice(1).map((stamp, place) => stamp - stamps[place]);
}

/** Scrolls by some pixels in each frame, and gives how far it got. */
export const scroll = (designer, css, { left = 0, top = 0, frames }) =>
  designer.driver.executeScript(
    async (scrolled, by, count) => {
      const element = document.querySelector(scrolled);
      for (let frame = 0; frame < count; frame++) {
        element.scrollBy(by);
        await new Promise(requestAnimationFrame);
      }
      return { left: element.scrollLeft, top: element.scrollTop };
    },
    css,
    { left, top },
    frames,
  );

export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];

export function report(what, milliseconds, goal) {
  const verdict = milliseconds < goal ? "met" : "MISSED";
  process.stdout.write(
    `${what.padEnd(76)}${milliseconds.toFixed(0).padStart(6)} ms   goal: under ${goal} ms, ${verdict}\n`,
  );
}
