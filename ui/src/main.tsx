import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { App } from "./app/App";
import { startTheme } from "./app/theme";
import { attachToWindow } from "./app/window";
import { messageOf } from "./bridge/bridge";
import { keepCanvasDrawn } from "./canvas/store";
import { loadCatalogue } from "./catalogue/store";
import { loadCodeEditor } from "./code/LazyCodeEditor";
import { openArgument, startNew } from "./files/actions";
import { useDialog } from "./files/dialogs";
import { watchFile } from "./files/disk";
import { keepUnsavedWork } from "./files/unsaved";
import { watchForNewWriters } from "./forms/request/newWriters";
import { keepPreviewFresh } from "./preview/store";
import { keepOriginsFresh } from "./recorded/origins";
import { keepRunCurrent } from "./run/store";
import { forgetOffersOnOpen } from "./sources/suggestions";
import { keepJourneyFresh } from "./stepper/store";
import "./styles.css";

async function start(host: HTMLElement): Promise<void> {
  startTheme();
  await loadCatalogue();
  keepCanvasDrawn();
  keepPreviewFresh();
  keepOriginsFresh();
  keepJourneyFresh();
  keepRunCurrent();
  forgetOffersOnOpen();
  watchForNewWriters();
  watchFile();
  keepUnsavedWork();
  await Promise.all([attachToWindow(), startNew()]);
  // A file that is named at launch is drawn straight away. If it cannot be opened, the dialog needs the window.
  await Promise.race([openArgument(), new Promise((resolve) => useDialog.subscribe(resolve))]);
  flushSync(() => createRoot(host).render(<App />));
  await loadCodeEditor();
}

const host = document.getElementById("root") ?? document.body;
start(host).catch((error: unknown) => {
  host.textContent = `Pipewright could not start: ${messageOf(error)}`;
});
