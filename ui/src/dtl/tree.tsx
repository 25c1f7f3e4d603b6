// Statements hold arguments, and arguments hold calls and statements, so these components share a file.
import { SquareFunction, Ungroup, X } from "lucide-react";
import { type ReactNode, useContext, useState } from "react";
import type { DtlFunction, DtlParameter } from "../bridge/contract";
import { asList, asObject, asText, type Json, type Path, withEntry } from "../document/json";
import { focusSetting, ItemButtons } from "../forms/collections";
import { useSetting } from "../forms/scope";
import { ProblemsAt } from "../problems/ProblemsAt";
import { AddButton, IconButton } from "../widgets/controls";
import { blankFor, callOf, isCall, layoutOf, switched } from "./calls";
import { DtlContext, functionNamed } from "./context";
import { FunctionPicker, PlainInput } from "./inputs";

type Takes = DtlParameter["takes"];

interface RowProps {
  path: Path;
  label?: string;
  /** Buttons at the end of the line. */
  children?: ReactNode;
}

const removal = (label: string, remove: () => void): ReactNode => (
  <IconButton icon={X} label={`Remove ${label}`} onClick={remove} />
);

function Arguments({ path, info }: { path: Path; info: DtlFunction | undefined }): ReactNode {
  const setting = useSetting(path);
  const call = asList(setting.value);
  const { bound, openings } = layoutOf(info?.parameters ?? [], call.length - 1);
  const group = info?.parameters.filter(({ presence }) => presence === "repeated") ?? [];
  // `dict` takes a list of pairs only in the place of keys and values.
  const offered = openings.filter((_, index) => info?.name !== "dict" || index === 0 || bound.length === 0);
  const add = (parameters: DtlParameter[], at: number): void => {
    setting.set(call.toSpliced(at + 1, 0, ...parameters.map(blankFor)));
    focusSetting([...path, at + 1]);
  };
  if (bound.length + offered.length === 0) return null;
  return (
    <div className="dtl-branch">
      {bound.map((parameter, index) => {
        const label = parameter?.name ?? "argument";
        if (index + 1 >= call.length) {
          return (
            index + 1 === call.length &&
            parameter && (
              <AddButton key={index} onClick={() => add([parameter], index)}>
                {label}
              </AddButton>
            )
          );
        }
        const removed =
          parameter === undefined || parameter.presence === "optional" ? 1 : parameter === group[0] ? group.length : 0;
        return (
          <Argument key={index} path={[...path, index + 1]} label={label} takes={parameter?.takes ?? "value"}>
            {removed > 0 && removal(label, () => setting.set(call.toSpliced(index + 1, removed)))}
          </Argument>
        );
      })}
      {offered.length > 0 && (
        <div className="row dtl-openings">
          {offered.map(({ parameters, at }) => (
            <AddButton key={parameters[0]?.name} onClick={() => add(parameters, at)}>
              {parameters.map(({ name }) => name).join(", ")}
            </AddButton>
          ))}
        </div>
      )}
    </div>
  );
}

function Call({ path, label, isStatement, children }: RowProps & { isStatement: boolean }): ReactNode {
  const setting = useSetting(path);
  const { explain } = useContext(DtlContext);
  const [isPicking, setPicking] = useState(false);
  const call = asList(setting.value);
  const info = functionNamed(call[0], isStatement);
  const noun = isStatement ? "statement" : "function";
  const pick = (next: DtlFunction): void => {
    setting.set(switched(call, info, next));
    focusSetting(path);
  };
  return (
    // The innermost call hears of the focus last, so its help is what stays.
    <div className="dtl-node" data-setting={path.join("/")} onFocusCapture={() => explain(info)}>
      <div className="row dtl-line">
        {label && <span className="dtl-label clip">{label}</span>}
        {isPicking ? (
          <FunctionPicker
            isStatement={isStatement}
            label={`Another ${noun}`}
            onPick={pick}
            onClose={() => setPicking(false)}
          />
        ) : (
          <span className="grow">
            <button
              className="dtl-name"
              title={`Choose another ${noun}`}
              data-statement={isStatement}
              onClick={() => setPicking(true)}
            >
              {asText(call[0]) || "choose"}
            </button>
          </span>
        )}
        {children}
      </div>
      <ProblemsAt path={path} except={[...call.keys()].slice(1)} />
      <Arguments path={path} info={info} />
    </div>
  );
}

function Expression({ path, label = "value", takes, children }: RowProps & { takes: Takes }): ReactNode {
  const setting = useSetting(path);
  const [isPicking, setPicking] = useState(false);
  const { value = null } = setting;
  const mayCall = takes === "value" || takes === "each" || takes === "name";
  const wrap = (info: DtlFunction): void => {
    setting.set(callOf(info, value));
    focusSetting(path);
  };
  const wrapper = mayCall && (
    <IconButton icon={SquareFunction} label={`Put ${label} through a function`} onClick={() => setPicking(true)} />
  );
  if (mayCall && isCall(value) && !isPicking) {
    const inner = value.length > 1 ? (value.at(-1) ?? null) : null;
    return (
      <Call path={path} label={label} isStatement={false}>
        <IconButton icon={Ungroup} label={`Take ${asText(value[0])} away`} onClick={() => setting.set(inner)} />
        {wrapper}
        {children}
      </Call>
    );
  }
  return (
    <div className="dtl-node" data-setting={path.join("/")}>
      <div className="row dtl-line">
        <span className="dtl-label clip">{label}</span>
        {isPicking ? (
          <FunctionPicker isStatement={false} label="Function" onPick={wrap} onClose={() => setPicking(false)} />
        ) : (
          <span className="grow dtl-value">
            <PlainInput path={path} label={label} takes={takes} />
          </span>
        )}
        {wrapper}
        {children}
      </div>
      <ProblemsAt path={path} />
    </div>
  );
}

function Hop({ path }: { path: Path }): ReactNode {
  const setting = useSetting(path);
  const hop = asObject(setting.value);
  const [datasets, where] = [asList(hop.get("datasets")), hop.get("where")];
  const conditions = isCall(where) ? [where] : asList(where);
  const put = (key: string, value: Json | undefined): void => setting.set(withEntry(hop, key, value));
  const others = [...hop.keys()].filter((key) => !["datasets", "where", "return"].includes(key));
  return (
    <>
      <p className="help">
        A dataset is its name and an alias, such as <code>deal-share d</code>. Its fields are then <code>d.name</code>.
      </p>
      {datasets.map((_, index) => (
        <Expression key={index} path={[...path, "datasets", index]} label="dataset" takes="dataset">
          {index > 0 && removal("dataset", () => put("datasets", datasets.toSpliced(index, 1)))}
        </Expression>
      ))}
      {conditions.map((_, index) => (
        <Expression
          key={index}
          path={[...path, "where", ...(isCall(where) ? [] : [index])]}
          label="where"
          takes="value"
        >
          {removal("condition", () => put("where", conditions.toSpliced(index, 1)))}
        </Expression>
      ))}
      {[...(hop.has("return") ? ["return"] : []), ...others].map((key) => (
        <Expression key={key} path={[...path, key]} label={key} takes={key === "return" ? "value" : "literal"}>
          {removal(key, () => put(key, undefined))}
        </Expression>
      ))}
      <div className="row dtl-openings">
        <AddButton onClick={() => put("datasets", [...datasets, ""])}>dataset</AddButton>
        <AddButton onClick={() => put("where", [...conditions, ["eq", null, null]])}>where</AddButton>
        {!hop.has("return") && <AddButton onClick={() => put("return", null)}>return</AddButton>}
      </div>
      <ProblemsAt path={path} except={[...hop.keys()]} />
    </>
  );
}

function Argument({ path, label, takes, children }: RowProps & { takes: Takes }): ReactNode {
  if (takes !== "statements" && takes !== "hop") {
    return (
      <Expression path={path} label={label} takes={takes}>
        {children}
      </Expression>
    );
  }
  return (
    <div className="dtl-node" role="group" aria-label={label} data-setting={path.join("/")}>
      <div className="row dtl-line">
        <span className="dtl-label grow">{label}</span>
        {children}
      </div>
      <div className="dtl-branch">{takes === "hop" ? <Hop path={path} /> : <Statements path={path} />}</div>
    </div>
  );
}

/** A list of statements, or the single one that DTL allows in its place. */
export function Statements({ path }: { path: Path }): ReactNode {
  const { value, set } = useSetting(path);
  const isSingle = isCall(value);
  const statements = isSingle ? [value] : asList(value);
  const add = (info: DtlFunction): void => {
    set([...statements, callOf(info)]);
    focusSetting([...path, statements.length]);
  };
  const statement = (own: Json, index: number): ReactNode => {
    const buttons = <ItemButtons path={path} index={index} noun="statement" />;
    return isCall(own) ? (
      <Call key={index} path={[...path, index]} isStatement>
        {buttons}
      </Call>
    ) : (
      <Argument key={index} path={[...path, index]} label="block" takes="statements">
        {buttons}
      </Argument>
    );
  };
  return (
    <>
      {isSingle ? (
        <Call path={path} isStatement>
          {removal("statement", () => set([]))}
        </Call>
      ) : (
        statements.map(statement)
      )}
      {!isSingle && <ProblemsAt path={path} except={[...statements.keys()]} />}
      <FunctionPicker isStatement label="Add a statement" onPick={add} />
    </>
  );
}
