import type { Group } from "../app/command";
import { hasSteps } from "../canvas/commands";
import { askAgain } from "./origins";
import { compareWithSaved, hasFile, runTests, saveAsTest } from "./tests";

export const CHECKING: Group = {
  "refresh-answers": { label: "Refresh the preview’s answers", keys: ["F5"], enabled: hasSteps, run: askAgain },
  "run-tests": { label: "Run the tests", keys: ["Mod+T"], run: runTests },
  "save-test": { label: "Save as test…", keys: ["Mod+Shift+T"], enabled: hasSteps, run: saveAsTest },
  compare: { label: "Compare with the saved file…", keys: ["Mod+Shift+D"], enabled: hasFile, run: compareWithSaved },
};
