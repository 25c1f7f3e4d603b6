import { bridge } from "../bridge/bridge";
import { currentDraft, useDocument } from "../document/store";
import { ask, attempt } from "./dialogs";

/** The code of the problem that a connection has until the user agrees. */
export const NOT_ALLOWED = "not-allowed";

/** The yes is for the draft whose hosts were shown, whatever has happened to the file since. */
export const reviewHosts = (): Promise<boolean> =>
  attempt("Your choice was not remembered", async () => {
    const draft = currentDraft();
    if ((await ask({ kind: "hosts", reaches: await bridge.reaches(draft) })) !== "confirm") return false;
    await bridge.agree(draft).finally(() => useDocument.setState(({ agreed }) => ({ agreed: agreed + 1 })));
    return true;
  });
