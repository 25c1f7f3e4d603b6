import { ClipboardPaste } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { SecretPlace } from "../../bridge/contract";
import { editing, type PastedRequest } from "../../bridge/editing";
import { connectionsOf } from "../../connections/connections";
import { asObject, asText, parse, stringify, unusedName, withEntry } from "../../document/json";
import { findStep, type Pipeline, typeOf } from "../../document/pipeline";
import { edit, useDocument } from "../../document/store";
import { leavesOf, useKnownFields } from "../../preview/fields";
import { Notice, Prose } from "../../widgets/surfaces";
import { PasteDialog } from "../PasteDialog";
import { useSetting, withSetting } from "../scope";
import { WRITER } from "./bodies";

/** What a command says in full, so that nothing of an earlier request stays among it. */
const REPLACED = ["method", "url", "body", "content_type", "headers", "sql_dialect", "max_batch", "idempotency_header"];

const PLACE_WORDS: Record<SecretPlace | "nowhere", string> = {
  keychain: "is in the system keychain. The file holds only its name.",
  memory: "is held in memory until this window closes, as there is no system keychain. The file holds only its name.",
  nowhere: "has no value yet, as the command had only a stand-in.",
};

/** A connection that is the same already is used again. None is ever changed, as other steps may rely on it. */
function withPasted(pipeline: Pipeline, id: string, pasted: PastedRequest): Pipeline {
  const [connection, request] = [parse(pasted.connection), asObject(parse(pasted.request))];
  const connections = connectionsOf(pipeline);
  const same = [...connections].find(([, other]) => stringify(other) === stringify(connection))?.[0];
  const name = same ?? unusedName("api", (taken) => connections.has(taken));
  const step = withEntry(findStep(pipeline, id) ?? new Map(), "connection", name);
  const key = typeOf(step) !== WRITER ? undefined : request.get("method") === "DELETE" ? "delete" : "upsert";
  const filled = REPLACED.reduce(
    (so, own) => withEntry(so, own, request.get(own)),
    key ? asObject(step.get(key)) : step,
  );
  const connected = withEntry(pipeline, "connections", withEntry(connections, name, connection));
  return withSetting(connected, id, [], key ? withEntry(step, key, filled) : filled);
}

/** Fills in a step's connection and request from a cURL command, and says where its credentials went. */
export function CurlPaste({ id, beside }: { id: string; beside: ReactNode }): ReactNode {
  const isWriter = useSetting(["type"]).value === WRITER;
  const known = useKnownFields(id, "input");
  const [isOpen, setOpen] = useState(false);
  const [pasted, setPasted] = useState<PastedRequest>();
  const fill = async (command: string): Promise<void> => {
    const read = await editing.importCurl(command, leavesOf(known), isWriter, useDocument.getState().environment);
    edit((pipeline) => withPasted(pipeline, id, read));
    setPasted(read);
  };
  const isDelete = isWriter && pasted && asText(asObject(parse(pasted.request)).get("method")) === "DELETE";
  const remarks = [
    ...(pasted?.secrets ?? []).map(([name, place]) => `The secret \`${name}\` ${PLACE_WORDS[place ?? "nowhere"]}`),
    ...(isDelete ? ["It became the request to delete, which records with `_deleted: true` get."] : []),
    ...(pasted?.notes ?? []),
  ];
  return (
    <div className="stack snug">
      <div className="row spread">
        <button className="add-button" onClick={() => setOpen(true)}>
          <ClipboardPaste /> Paste a cURL command
        </button>
        {beside}
      </div>
      {remarks.length > 0 && (
        <Notice tone="info">
          {remarks.map((remark) => (
            <p key={remark}>
              <Prose text={remark} />
            </p>
          ))}
          <button className="link" onClick={() => setPasted(undefined)}>
            Dismiss
          </button>
        </Notice>
      )}
      {isOpen && (
        <PasteDialog
          title="Paste a cURL command"
          help="From an API’s documentation, or a browser’s “Copy as cURL”. It is read, and not run. Tokens, passwords, cookies and keys become secrets, and stay out of the file."
          label="cURL command"
          example={
            "curl https://shop.example.com/parts \\\n  -H 'Authorization: Bearer …' \\\n  --json '{\"sku\": \"K7\"}'"
          }
          action="Fill in the request"
          onSubmit={fill}
          onClose={() => setOpen(false)}
        />
      )}
    </div>
  );
}
