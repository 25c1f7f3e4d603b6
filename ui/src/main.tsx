import { createRoot } from "react-dom/client";
import { App } from "./app/App";
import { startTheme } from "./app/theme";
import { attachToWindow } from "./app/window";
import { messageOf } from "./bridge/bridge";
import { keepCanvasDrawn } from "./canvas/store";
import { loadCatalogue } from "./catalogue/store";
import { openArgument, startNew } from "./files/actions";
import { keepPreviewFresh } from "./preview/store";
import { keepRunCurrent } from "./run/store";
import { forgetOffersOnOpen } from "./sources/suggestions";
import { keepJourneyFresh } from "./stepper/store";
import "./styles.css";

async function start(host: HTMLElement): Promise<void> {
  startTheme();
  await loadCatalogue();
  keepCanvasDrawn();
  keepPreviewFresh();
  keepJourneyFresh();
  keepRunCurrent();
  forgetOffersOnOpen();
  await attachToWindow();
  await startNew();
  createRoot(host).render(<App />);
  await openArgument();
}

const host = document.getElementById("root") ?? document.body;
start(host).catch((error: unknown) => {
  host.textContent = `Pipewright could not start: ${messageOf(error)}`;
});
