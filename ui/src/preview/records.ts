import type { Note, NoteKind, RecordRef, SampleRow } from "../bridge/contract";
import { type Side, usePorts } from "./ports";
import { useReply } from "./replies";
import { usePreview } from "./store";

const NO_ROWS: SampleRow[] = [];
const NO_NOTES: Note[] = [];

export function chooseRecord({ source, id }: RecordRef): void {
  const { chosen } = usePreview.getState();
  if (chosen?.source !== source || chosen.id !== id) usePreview.setState({ chosen: { source, id } });
}

/** The first records at a step, with long values cut. */
export function useSampleRows(step: string | null, side: Side, most = 20): SampleRow[] {
  const selection = { ports: usePorts(step, side) };
  return useReply({ kind: "records", selection, rows: [0, most], whole: false })?.rows ?? NO_ROWS;
}

/** Which records are the first at a step, without their fields. */
export function useSampleIds(step: string | null, side: Side, most: number): RecordRef[] {
  const selection = { ports: usePorts(step, side) };
  return useReply({ kind: "cells", selection, rows: [0, most], columns: [0, 0] })?.rows ?? NO_ROWS;
}

/** The chosen record at a step, or the first if that does not come there. Long values are cut unless it is `whole`. */
export function useChosenRecord(step: string | null, side: Side, { whole = false } = {}): SampleRow | undefined {
  const ports = usePorts(step, side);
  const record = usePreview((state) => state.chosen);
  const first = useReply({ kind: "records", selection: { ports }, rows: [0, 1], whole });
  const chosen = useReply(record && { kind: "records", selection: { ports, record }, rows: [0, 1], whole });
  return chosen === undefined ? undefined : (chosen?.rows[0] ?? first?.rows[0]);
}

interface NoteOptions {
  record?: RecordRef | null;
  most?: number;
  /** In characters, for any one text. */
  longest?: number;
}

/** The first of a step's requests, output, fired rules or log lines. */
export function useStepNotes(step: string | null, of: NoteKind, options: NoteOptions = {}): Note[] {
  const { most = 20, longest = 2000 } = options;
  const record = options.record ? { source: options.record.source, id: options.record.id } : null;
  return (
    useReply(step === null ? null : { kind: "notes", step, of, record, rows: [0, most], longest })?.notes ?? NO_NOTES
  );
}
