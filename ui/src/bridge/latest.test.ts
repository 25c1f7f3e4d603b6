import { expect, test, vi } from "vitest";
import { latestOnly } from "./latest";

test("a slow answer to an old question never replaces a newer one", async () => {
  vi.useFakeTimers();
  const [delivered, signals] = [[], []];
  const deliver = (answer) => delivered.push(answer);
  const ask = latestOnly(deliver, deliver, 10);
  const answerAfter = (ms, answer) => (signal) => {
    signals.push(signal);
    return new Promise((resolve) => setTimeout(resolve, ms, answer));
  };

  ask(answerAfter(500, "slow"));
  await vi.advanceTimersByTimeAsync(20);
  ask(answerAfter(5, "never asked"));
  ask(answerAfter(5, "newest"));
  await vi.runAllTimersAsync();

  expect(delivered).toEqual(["newest"]);
  expect(signals.map((signal) => signal.aborted)).toEqual([true, false]);
});
