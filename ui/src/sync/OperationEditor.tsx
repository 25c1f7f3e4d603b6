import { WandSparkles } from "lucide-react";
import type { ReactNode } from "react";
import { useSteadyAnswer } from "../bridge/useSteadyAnswer";
import { jinjaSpellings, jinjaStep } from "../code/jinja";
import { CodeEditor } from "../code/LazyCodeEditor";
import { asObject, isList, type Path } from "../document/json";
import { useDocument } from "../document/store";
import { KeyedRows } from "../forms/collections";
import { type EditorProps, useSetting } from "../forms/scope";
import { TextOrJsonEditor } from "../forms/TextOrJsonEditor";
import { FieldValues, ValueEditor } from "../forms/ValueEditor";
import { holdersOf, useKnownFields } from "../preview/fields";
import { ProblemsAt } from "../problems/ProblemsAt";

/** Without the marker, a number or a list would be sent as text. */
const wholeValueOf = (expression: string): string => `sesam:markjson{{ ${expression} | tojson }}`;

/** For each field that reaches the selected step, the text in a payload that stands for it. */
function useFieldValues(): [value: string, path: string][] {
  const step = useDocument(jinjaStep);
  const paths = useKnownFields(step, "input")
    .map(({ path }) => path)
    .filter((path) => !/^[$_]/.test(path));
  const { answer } = useSteadyAnswer(JSON.stringify([step, paths]), () => jinjaSpellings(paths));
  return [...(answer ?? [])].map(([path, expression]) => [wholeValueOf(expression), path]);
}

function PayloadEditor({ path, label }: Pick<EditorProps, "path" | "label">): ReactNode {
  const { value, set } = useSetting(path);
  const fields = useFieldValues();
  const parts = isList(value) ? [...value.keys()] : [...asObject(value).keys()];
  const paths = new Set(fields.map(([, own]) => own));
  const outermost = fields.filter(([, own]) => !holdersOf(own).some((holder) => paths.has(holder)));
  return (
    <FieldValues value={fields}>
      {value === undefined && fields.length > 0 && (
        <button className="add-button" onClick={() => set(new Map(outermost.map(([text, name]) => [name, text])))}>
          <WandSparkles /> Write it from the fields
        </button>
      )}
      <ValueEditor {...{ path, label }}>
        <TextOrJsonEditor {...{ path, label }} rows={2} />
      </ValueEditor>
      {parts.map((part) => (
        <ProblemsAt key={part} path={[...path, part]} />
      ))}
    </FieldValues>
  );
}

/** A setting of an operation that can take fields of the record: a line, named lines, or a payload. */
export function OperationEditor({ path, schema, label, required }: EditorProps): ReactNode {
  if (schema.type === "string") return <CodeEditor {...{ path, label, required }} language="jinja" />;
  if (schema.type !== "object") return <PayloadEditor {...{ path, label }} />;
  const renderValue = (at: Path, key: string): ReactNode => <CodeEditor path={at} label={key} language="jinja" />;
  const noun = path.at(-1) === "headers" ? "header" : "parameter";
  return <KeyedRows path={path} noun={noun} blank="" renderValue={renderValue} />;
}
