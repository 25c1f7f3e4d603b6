import type { ReactNode } from "react";
import { asObject, asText, Digits, isNumeral, withEntry } from "../../document/json";
import { Input } from "../../widgets/controls";
import { type EditorProps, useSetting } from "../scope";
import { isBatched, withBodyForBatch } from "./bodies";

/** How many records a request holds. The body follows, as documents in a row would not be JSON. */
export function BatchSizeEditor({ path, label }: EditorProps): ReactNode {
  const setting = useSetting(path.slice(0, -1));
  const request = asObject(setting.value);
  const change = (text: string): void => {
    const next = withEntry(request, "max_batch", isNumeral(text) ? new Digits(text) : text || undefined);
    setting.type(isBatched(next) === isBatched(request) ? next : withBodyForBatch(next));
  };
  return <Input label={label} placeholder="1" value={asText(request.get("max_batch"))} onChange={change} />;
}
