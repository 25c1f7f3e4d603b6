import { ChevronsLeft, ChevronsRight, Trash2 } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { StepIcon } from "../catalogue/StepIcon";
import { catalogue, infoOf } from "../catalogue/store";
import { Shelf } from "../code/Shelf";
import { ConnectionCard } from "../connections/ConnectionCard";
import { DATABASE, SANDBOX } from "../connections/connections";
import { DatabaseCheck } from "../connections/databases";
import { remove, renameStep } from "../document/actions";
import { asText } from "../document/json";
import { findStep, type Step, typeOf } from "../document/pipeline";
import { useDocument } from "../document/store";
import { Field } from "../forms/Field";
import { RenameReport } from "../forms/RenameReport";
import { makesRequests, RequestBuilder } from "../forms/request/RequestBuilder";
import { TextEditor } from "../forms/scalars";
import type { Schema } from "../forms/schema";
import { SchemaField, SchemaForm } from "../forms/SchemaForm";
import { usePreview } from "../preview/store";
import { problemsAt, useProblems } from "../problems/problems";
import { ProblemsAt } from "../problems/ProblemsAt";
import { Tallies } from "../run/Tallies";
import { useConnection } from "../sync/connection";
import { TEMPLATE, TemplateSettings } from "../sync/TemplateSettings";
import { IconButton, NameInput } from "../widgets/controls";
import { Fold, Notice, Prose } from "../widgets/surfaces";
import { Inputs } from "./Inputs";
import { toggleWide, useWide } from "./wide";

const STRUCTURAL_KEYS = ["id", "type", "from"];
const WITH_FUNCTIONS = ["formula", "script"];

function refuseId(id: string): string | undefined {
  if (!/^[\p{L}\d_-]+$/u.test(id)) return "Use letters, digits, hyphens and underscores.";
  return findStep(useDocument.getState().pipeline, id) ? "Another step has that id." : undefined;
}

/** The settings of the connection that the step uses in the chosen environment. */
function ConnectionInUse(): ReactNode {
  const { name, environment, settings } = useConnection(["connection"]);
  const problems = useProblems().filter(({ step, setting }) => step === null && setting.includes(name));
  if (settings.size === 0 || settings.get("type") === SANDBOX) return null;
  const address = asText(settings.get(settings.get("type") === DATABASE ? "url" : "base_url"));
  return (
    <div className="nested-folds attached">
      <Fold title="Address and sign-in" remark={address.replace(/\/\/.*@/, "//")} holdOpen={problems.length > 0}>
        <ConnectionCard name={name} environment={environment} />
      </Fold>
    </div>
  );
}

export function StepSettings({ id, step }: { id: string; step: Step }): ReactNode {
  const info = infoOf(step);
  const schema = (info?.schema ?? {}) as Schema;
  const common = (catalogue().common as Schema).properties ?? {};
  const folded = Object.keys(common).filter((key) => key !== "name" && !STRUCTURAL_KEYS.includes(key));
  const withControls = [...Object.keys(schema.properties ?? {}), ...step.keys(), ...folded].filter(
    (key) => key !== "type" && key !== "from" && key !== "name",
  );
  const usesDatabase = schema.properties?.connection?.["x-connection"] === DATABASE;
  const remark = usePreview((state) => state.preview?.check.steps[id]?.remark);
  const tallies = usePreview((state) => state.preview?.steps[id]?.counts.tallies);
  const problems = problemsAt(useProblems(), id, []);
  const isWide = useWide();
  const spelt = useMemo(() => JSON.stringify(info?.schema ?? {}), [info?.schema]);
  const hasEditor = (kinds: string[]): boolean => kinds.some((kind) => spelt.includes(`"x-editor":"${kind}"`));
  const form =
    info?.type === TEMPLATE ? (
      <TemplateSettings id={id} handledElsewhere={[...STRUCTURAL_KEYS, ...Object.keys(common)]} />
    ) : (
      <SchemaForm
        path={[]}
        schema={schema}
        handledElsewhere={[...STRUCTURAL_KEYS, ...Object.keys(common)]}
        below={{ connection: <ConnectionInUse /> }}
      />
    );
  return (
    <>
      <header className="inspector-head" data-wide={isWide}>
        <StepIcon info={info} />
        <TextEditor
          path={["name"]}
          schema={{ default: info?.title ?? typeOf(step) }}
          label="Name of step"
          required={false}
        />
        <IconButton
          icon={isWide ? ChevronsRight : ChevronsLeft}
          label={isWide ? "Narrow the settings" : "Widen the settings"}
          onClick={toggleWide}
        />
        <IconButton icon={Trash2} label="Delete this step" onClick={() => remove([id])} />
      </header>
      <div className="scroll padded stack">
        {info && (
          <p className="muted">
            <Prose text={info.summary} />
          </p>
        )}
        <RenameReport id={id} />
        <ProblemsAt path={[]} except={withControls} />
        {remark && !usesDatabase && (
          <Notice tone="info">
            <Prose text={remark} />
          </Notice>
        )}
        {tallies && !step.has("rules") && Object.keys(tallies).length > 0 && (
          <div className="row">
            <span className="muted tight-label">In the sample</span>
            <Tallies tallies={tallies} />
          </div>
        )}
        {makesRequests(step) ? (
          <RequestBuilder id={id} step={step}>
            {form}
          </RequestBuilder>
        ) : (
          form
        )}
        {usesDatabase && <DatabaseCheck id={id} />}
        {usesDatabase && remark && (
          <Fold title="Query" startOpen>
            <pre className="excerpt">{remark}</pre>
          </Fold>
        )}
        <Fold
          title="Id, inputs and errors"
          holdOpen={problems.some(({ setting: [key = ""] }) => key === "id" || folded.includes(key))}
        >
          <Field path={["id"]} label="Id" help="Names the step in the file and in messages. Its wires follow a rename.">
            <NameInput label="Id" value={id} refuse={refuseId} onCommit={(wanted) => renameStep(id, wanted)} />
          </Field>
          {info?.family !== "source" && <Inputs id={id} />}
          {folded.map((key) => (
            <SchemaField key={key} path={[key]} schema={common[key] ?? {}} required={false} />
          ))}
        </Fold>
      </div>
      {info?.family !== "source" && hasEditor([...WITH_FUNCTIONS, "field", "field-pairs", "template"]) && (
        <Shelf step={id} hasFunctions={hasEditor(WITH_FUNCTIONS) && info?.family !== "writer"} />
      )}
    </>
  );
}
