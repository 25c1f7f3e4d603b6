import { type ReactNode, useState } from "react";
import { asList, asObject, asText, isList, isObject, type Json, objectOf, parse, type Path } from "../document/json";
import { focusSetting, ItemButtons, KeyedRows } from "../forms/collections";
import { Field } from "../forms/Field";
import { blankOf, type Schema } from "../forms/schema";
import { SchemaField, SchemaForm } from "../forms/SchemaForm";
import { useSetting } from "../forms/scope";
import { TextOrJsonEditor } from "../forms/TextOrJsonEditor";
import { ValueEditor } from "../forms/ValueEditor";
import { ProblemsAt } from "../problems/ProblemsAt";
import { AddButton } from "../widgets/controls";
import { ConnectionInUse } from "./ConnectionInUse";

const BODY = ["template"];
const PROPERTIES = ["properties"];
const RULES: Schema = { title: "Rules", "x-editor": "dtl", "x-rules": ["default"] };
const TITLES: Record<string, string> = { dtl: "Reshape the record", rest: "Call an operation" };

export const COPY_ALL = parse('{"type": "dtl", "rules": {"default": [["copy", "*"]]}}');

/** The transforms of a body, unless only rendering its Jinja can tell them. */
function transformsOf(body: Json | undefined): readonly Json[] | undefined {
  if (isList(body)) return body;
  if (isObject(body)) return [body];
  try {
    return typeof body === "string" && !body.includes("{%") ? transformsOf(parse(body)) : undefined;
  } catch {
    return undefined;
  }
}

function Transform({ index, rest }: { index: number; rest: Schema }): ReactNode {
  const path = [...BODY, index];
  const settings = asObject(useSetting(path).value);
  const type = asText(settings.get("type"));
  const shown = type === "dtl" ? ["rules"] : type === "rest" ? [...settings.keys()] : [];
  return (
    <section className="card stack" aria-label={`Part ${index + 1}`} data-setting={path.join("/")}>
      <div className="row spread">
        <strong>{`${index + 1}. ${TITLES[type] ?? "Unknown"}`}</strong>
        <ItemButtons path={BODY} index={index} noun="part" />
      </div>
      <ProblemsAt path={path} except={shown} />
      {type === "dtl" && <SchemaField path={[...path, "rules"]} schema={RULES} required />}
      {type === "rest" && (
        <SchemaForm
          path={path}
          schema={rest}
          handledElsewhere={["type"]}
          below={{ system: <ConnectionInUse namedAt={[...path, "system"]} /> }}
        />
      )}
      {!TITLES[type] && <ValueEditor path={path} label={`part ${index + 1}`} />}
    </section>
  );
}

function Body({ rest }: { rest: Schema }): ReactNode {
  const body = useSetting(BODY);
  const [wantsText, setWantsText] = useState(false);
  const [isForm, transforms] = [isList(body.value) && !wantsText, asList(body.value)];
  const add = (transform: Json): void => {
    body.set([...transforms, transform]);
    focusSetting([...BODY, transforms.length]);
  };
  const asForm = transformsOf(body.value);
  const toggle = (): void => {
    setWantsText(isForm);
    if (!isList(body.value)) body.set(asForm);
  };
  return (
    <Field
      path={BODY}
      label="Parts"
      help={
        isForm
          ? "Each record goes through these in order."
          : "A body from Sesam: Jinja that gives a list of `dtl` and `rest` transforms."
      }
      except={isForm ? [...transforms.keys()] : []}
      helpFirst
      action={
        asForm && (
          <button className="link" onClick={toggle}>
            {isForm ? "Paste or edit as text" : "Edit as a form"}
          </button>
        )
      }
    >
      {isForm ? (
        <>
          {transforms.map((_, index) => (
            <Transform key={index} index={index} rest={rest} />
          ))}
          <div className="row wrap">
            <AddButton onClick={() => add(new Map([...objectOf({ type: "rest" }), ...asObject(blankOf(rest))]))}>
              Call an operation
            </AddButton>
            <AddButton onClick={() => add(COPY_ALL)}>Reshape the record</AddButton>
          </div>
        </>
      ) : (
        <TextOrJsonEditor path={BODY} label="Body" rows={12} keepsText />
      )}
    </Field>
  );
}

/** A template of the user's own. `rest` is the schema of a part that calls an operation. */
export function OwnTemplate({ rest }: { rest: Schema }): ReactNode {
  const renderValue = (path: Path, key: string): ReactNode => <ValueEditor path={path} label={key} />;
  const names = [...asObject(useSetting(PROPERTIES).value).keys()];
  return (
    <>
      <Body rest={rest} />
      <Field
        path={PROPERTIES}
        label="Properties"
        help="Values that the parts can use as `{{ properties.name }}`."
        except={names}
        helpFirst
      >
        <KeyedRows path={PROPERTIES} noun="property" blank="" renderValue={renderValue} />
      </Field>
    </>
  );
}
