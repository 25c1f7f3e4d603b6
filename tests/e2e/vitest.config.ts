import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // The windows share one display, and with it the keyboard that file dialogs are typed into.
    fileParallelism: false,
    testTimeout: 240_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 45_000, interval: 100 } },
  },
});
