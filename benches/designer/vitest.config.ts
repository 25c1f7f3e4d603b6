import { mergeConfig } from "vitest/config";
import windowTests from "../../tests/e2e/vitest.config.ts";

export default mergeConfig(windowTests, { test: { disableConsoleIntercept: true, hookTimeout: 600_000 } });
