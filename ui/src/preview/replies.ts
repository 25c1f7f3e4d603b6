import { useEffect, useState } from "react";
import { bridge } from "../bridge/bridge";
import type { Question, Reply } from "../bridge/contract";
import { keyOf, usePreview, watch } from "./store";

export type ReplyTo<Q extends Question> = Extract<Reply, { kind: Q["kind"] }>;

/**
 * Asks about the preview on screen, or about the records that the search `found` has found. The reply is undefined
 * until it comes, and null if there is none. It is renewed in the same message as each preview.
 */
export function useReply<Q extends Question>(
  question: Q | null,
  found: number | null = null,
): ReplyTo<Q> | null | undefined {
  const key = question && keyOf(question, found);
  useEffect(() => (key === null ? undefined : watch(key)), [key]);
  return usePreview(({ replies }) => (key === null ? null : replies.get(key))) as ReplyTo<Q> | null | undefined;
}

/** The last reply while the next is on its way, so that nothing flickers. */
export function useLatest<T>(reply: T | undefined): T | undefined {
  const [last, setLast] = useState(reply);
  if (reply !== undefined && reply !== last) setLast(reply);
  return reply === undefined ? last : reply;
}

export async function askOnce<Q extends Question>(question: Q, found: number | null): Promise<ReplyTo<Q> | null> {
  const serial = found ?? usePreview.getState().serial;
  const [reply = null] = serial === null ? [] : await bridge.askSample(serial, [question]);
  return reply as ReplyTo<Q> | null;
}
