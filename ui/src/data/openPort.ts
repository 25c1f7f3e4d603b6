import { showRecordsAt } from "../app/panel";

/** Selects a step and shows the records of one of its ports. */
export const openPort = (step: string, port: string): void => showRecordsAt({ step, port });
