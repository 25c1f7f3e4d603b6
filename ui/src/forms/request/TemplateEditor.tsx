import { WandSparkles } from "lucide-react";
import { type ReactNode, useState } from "react";
import { asObject, asText, type Path } from "../../document/json";
import { useKnownFields } from "../../preview/fields";
import { Notice } from "../../widgets/surfaces";
import { listed } from "../../widgets/words";
import { ExpressionEditor } from "../scalars";
import { type EditorProps, useSetting, useStepId } from "../scope";
import { notNamedIn, sendable, sendsWholeRecord } from "./bodies";
import { BodyGenerator } from "./BodyGenerator";
import { useNewWriters } from "./newWriters";

/** Which fields the request leaves out, or that it takes whatever comes. */
function WhatIsSent({ path }: { path: Path }): ReactNode {
  const request = asObject(useSetting(path).value);
  const fields = sendable(useKnownFields(useStepId(), "input"));
  const step = useStepId() ?? "";
  if (useNewWriters(({ ids }) => ids.includes(step)) && request.has("body") && path[0] === "upsert") {
    return <p className="help">It follows the fields that reach this step, until you edit it or start a run.</p>;
  }
  if (sendsWholeRecord(request)) {
    return <Notice tone="warning">The whole record is sent, and so is any column that the input gains later.</Notice>;
  }
  const templates = [request.get("url"), request.get("body"), ...asObject(request.get("headers")).values()]
    .map(asText)
    .join();
  const unsent = notNamedIn(templates, fields);
  return request.has("body") && unsent.length > 0 && <p className="help unsent">Not sent: {listed(unsent, 6)}</p>;
}

/** A template. The body of one of a writer's requests can also be generated. */
export function TemplateEditor(props: EditorProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const [request, key] = props.path;
  if (key !== "body" || (request !== "upsert" && request !== "delete")) return <ExpressionEditor {...props} />;
  return (
    <>
      <button className="add-button" onClick={() => setOpen(true)}>
        <WandSparkles /> Write it from the fields
      </button>
      <ExpressionEditor {...props} />
      <WhatIsSent path={[request]} />
      {isOpen && <BodyGenerator path={[request]} onClose={() => setOpen(false)} />}
    </>
  );
}
