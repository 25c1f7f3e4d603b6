import { type ReactNode, useState } from "react";
import { bridge } from "../../bridge/bridge";
import type { BodyKind, GeneratedBody } from "../../bridge/contract";
import { useAnswer } from "../../bridge/useAnswer";
import {
  asList,
  asObject,
  asText,
  Digits,
  type Json,
  type JsonObject,
  type Path,
  withEntry,
} from "../../document/json";
import { useKnownFields } from "../../preview/fields";
import { Checkbox, Input, Select } from "../../widgets/controls";
import { scrolledByKeys } from "../../widgets/focus";
import { Labelled, Modal, Notice, Prose } from "../../widgets/surfaces";
import { useFew } from "../../widgets/useFew";
import { useSetting, useStepId } from "../scope";
import { isBatched, notNamedIn, sendable } from "./bodies";

type SqlKind = Extract<BodyKind, { kind: "sql" }>;

const USUAL_BATCH = "100";

const FORMS = [
  ["json", "JSON document"],
  ["xml", "XML document"],
  ["append", "SQL: append rows"],
  ["merge", "SQL: merge rows"],
  ["delete", "SQL: delete rows"],
] as const;

const DIALECTS = [
  ["ansi", "Standard (ANSI)"],
  ["mysql", "MySQL"],
  ["databricks", "Databricks"],
] as const;

interface Choices {
  form: string;
  isBatch: boolean;
  element: string;
  root: string;
  dialect: string;
  table: string;
  jsonKey: string;
  key: string[];
  leftOut: string[];
}

function kindOf({ form, isBatch, element, root, dialect, table, jsonKey, key }: Choices): BodyKind {
  if (form === "json") return { kind: "json", is_batch: isBatch };
  if (form === "xml") return { kind: "xml", element, root: isBatch ? root : null };
  const named = { statement: form, dialect } as Pick<SqlKind, "statement" | "dialect">;
  return { kind: "sql", ...named, table, key, json_key: jsonKey || null };
}

/** The request with the body, and the settings that have to agree with it. */
function withBody(request: JsonObject, { body, content_type: type }: GeneratedBody, choices: Choices): JsonObject {
  const size = request.get("max_batch");
  const settings: Record<string, Json | undefined> = {
    body,
    content_type: type === "application/json" ? undefined : type,
    sql_dialect: kindOf(choices).kind === "sql" ? choices.dialect : undefined,
    max_batch: !choices.isBatch ? undefined : isBatched(request) ? size : new Digits(USUAL_BATCH),
  };
  return Object.entries(settings).reduce((so, [key, value]) => withEntry(so, key, value), request);
}

interface TicksProps {
  label: string;
  fields: string[];
  ticked: ReadonlySet<string>;
  onToggle: (field: string) => void;
}

function Ticks({ label, fields, ticked, onToggle }: TicksProps): ReactNode {
  const { shown, search, more } = useFew(fields, "fields", { textOf: (field) => field });
  return (
    <Labelled label={label}>
      {search}
      <div className="ticks" role="group" aria-label={label}>
        {shown.map((field) => (
          <Checkbox key={field} checked={ticked.has(field)} onChange={() => onToggle(field)}>
            {field}
          </Checkbox>
        ))}
        {more}
        {fields.length === 0 && <p className="help">Once records reach this step, their fields are listed here.</p>}
      </div>
    </Labelled>
  );
}

const toggled = (list: string[], item: string): string[] =>
  list.includes(item) ? list.filter((other) => other !== item) : [...list, item];

export function BodyGenerator({ path, onClose }: { path: Path; onClose: () => void }): ReactNode {
  const setting = useSetting(path);
  const request = asObject(setting.value);
  const writerKey = asList(useSetting(["key"]).value).map(asText);
  const fields = sendable(useKnownFields(useStepId(), "input"));
  const unsent = notNamedIn(asText(request.get("body")), fields);
  const [choices, setChoices] = useState<Choices>({
    form: "json",
    isBatch: isBatched(request),
    element: "record",
    root: "records",
    dialect: asText(request.get("sql_dialect")) || "ansi",
    table: "",
    jsonKey: "",
    key: writerKey,
    leftOut: unsent.length < fields.length ? unsent : [],
  });
  const change = (changed: Partial<Choices>): void => setChoices({ ...choices, ...changed });
  const { form, isBatch, dialect, key, leftOut } = choices;
  const unticked = new Set(leftOut);
  const [kind, chosen] = [kindOf(choices), fields.filter((field) => !unticked.has(field))];
  const { answer, error } = useAnswer(JSON.stringify([kind, chosen]), () => bridge.generateBody(kind, chosen));

  const box = (name: "element" | "root" | "table" | "jsonKey", label: string, placeholder?: string): ReactNode => (
    <Labelled label={label}>
      <Input {...{ label, placeholder }} value={choices[name]} onChange={(text) => change({ [name]: text })} />
    </Labelled>
  );
  const apply = (): void => {
    if (answer) setting.set(withBody(request, answer, choices));
    onClose();
  };
  return (
    <Modal title="Write the body from the fields" onClose={onClose}>
      <div className="body-generator">
        <div className="stack snug">
          <Select label="Kind of body" value={form} options={FORMS} onChange={(next) => change({ form: next })} />
          <Checkbox checked={isBatch} onChange={(next) => change({ isBatch: next })}>
            Several records in one request
          </Checkbox>
          <div className="two-columns">
            {kind.kind === "xml" && box("element", "Element of a record")}
            {kind.kind === "xml" && isBatch && box("root", "Root element")}
            {kind.kind === "sql" && (
              <>
                {box("table", "Table", "e.g. sales.orders")}
                <Labelled label="Dialect">
                  <Select
                    label="Dialect"
                    value={dialect}
                    options={DIALECTS}
                    onChange={(next) => change({ dialect: next })}
                  />
                </Labelled>
              </>
            )}
          </div>
          {kind.kind === "sql" && box("jsonKey", "JSON key to send it under, if any", "e.g. statement")}
          <div className="row tick-lists">
            {form !== "delete" && (
              <Ticks
                label="Fields"
                fields={fields}
                ticked={new Set(chosen)}
                onToggle={(field) => change({ leftOut: toggled(leftOut, field) })}
              />
            )}
            {(form === "merge" || form === "delete") && (
              <Ticks
                label="Rows are matched by"
                fields={fields}
                ticked={new Set(key)}
                onToggle={(field) => change({ key: toggled(key, field) })}
              />
            )}
          </div>
        </div>
        <div className="excerpt" {...scrolledByKeys("The body that would be written")}>
          {error ? (
            <Notice tone="info">
              <Prose text={error} />
            </Notice>
          ) : (
            <pre>{answer?.body}</pre>
          )}
        </div>
      </div>
      <footer>
        <button className="button" onClick={onClose}>
          Cancel
        </button>
        <button className="button primary" disabled={!answer} onClick={apply}>
          {request.has("body") ? "Replace the body" : "Use this body"}
        </button>
      </footer>
    </Modal>
  );
}
