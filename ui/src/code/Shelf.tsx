import { ChevronDown, ChevronLeft, ChevronRight, ChevronUp } from "lucide-react";
import { type ReactNode, useState } from "react";
import { create } from "zustand";
import { CellView } from "../data/CellView";
import { flatten } from "../preview/cells";
import { useKnownFields } from "../preview/fields";
import { chooseRecord, useChosenRecord, useSampleIds } from "../preview/records";
import { IconButton, Input } from "../widgets/controls";
import { FieldName } from "../widgets/FieldName";
import { Prose } from "../widgets/surfaces";
import { Tabs } from "../widgets/Tabs";
import { useFew } from "../widgets/useFew";
import { functionsAt } from "./aggregates";
import { startFieldDrag } from "./fieldDrag";
import { type Box, boxInUse, insertCall, insertField } from "./insert";

const MOST_RECORDS = 50;
const ALWAYS_IN_VIEW = 8;

const useShelf = create<{ isOpen: boolean }>(() => ({ isOpen: true }));

interface ListProps {
  step: string;
  matches: (text: string) => boolean;
  insert: (into: (box: Box) => unknown) => void;
}

function FieldList({ step, matches, insert }: ListProps): ReactNode {
  const known = useKnownFields(step, "input");
  const values = new Map(flatten(useChosenRecord(step, "input")?.fields ?? []));
  const fields = known.filter(({ path }) => matches(path));
  const { shown, more } = useFew(fields, "fields");
  if (known.length === 0) return <p className="help">Once records reach this step, their fields are listed here.</p>;
  return (
    <div className="shelf-fields">
      {shown.map(({ path, kind }) => {
        const value = values.get(path);
        return (
          <button
            key={path}
            aria-label={`Insert ${path}`}
            title={`${path} (${kind}). Drag it into a box, or click to insert it at the cursor.`}
            onPointerDown={(event) => startFieldDrag(event, path)}
            onClick={() => insert((box) => insertField(box, path))}
          >
            <FieldName path={path} />
            {value !== undefined && <CellView cell={value} length={40} />}
          </button>
        );
      })}
      {more}
      {fields.length === 0 && <p className="help">No field matches.</p>}
    </div>
  );
}

function FunctionList({ step, matches, insert }: ListProps): ReactNode {
  const functions = functionsAt(step).filter(({ name, summary }) => matches(`${name} ${summary}`));
  if (functions.length === 0) return <p className="help">No function matches.</p>;
  return functions.map(({ name, signature, summary, example, result }) => (
    <button key={name} className="shelf-function" onClick={() => insert((box) => insertCall(box, name))}>
      <code className="code-function">{signature}</code>
      <span>
        <Prose text={summary} />
      </span>
      <code className="muted">
        {example} {result && `→ ${result}`}
      </code>
    </button>
  ));
}

function RecordChooser({ step }: { step: string }): ReactNode {
  const [rows, chosen] = [useSampleIds(step, "input", MOST_RECORDS), useChosenRecord(step, "input")];
  if (!chosen) return null;
  const place = rows.findIndex(({ id, source }) => id === chosen.id && source === chosen.source);
  const [previous, next] = [place < 0 ? rows[0] : rows[place - 1], place < 0 ? undefined : rows[place + 1]];
  return (
    <span className="row record-chooser">
      <IconButton
        icon={ChevronLeft}
        label="Try the record before"
        disabled={!previous}
        onClick={() => previous && chooseRecord(previous)}
      />
      <span className="muted">Record {chosen.id}</span>
      <IconButton
        icon={ChevronRight}
        label="Try the record after"
        disabled={!next}
        onClick={() => next && chooseRecord(next)}
      />
    </span>
  );
}

/** The fields that reach a step, and the functions, to drag or click into its boxes. */
export function Shelf({ step, hasFunctions }: { step: string; hasFunctions: boolean }): ReactNode {
  const isOpen = useShelf((state) => state.isOpen);
  const [tab, setTab] = useState("Fields");
  const [query, setQuery] = useState("");
  const [isAimless, setAimless] = useState(false);
  const count = useKnownFields(step, "input").length;
  const isLong = count > 12 || tab === "Functions";
  const list: ListProps = {
    step,
    matches: (text) => !isLong || text.toLowerCase().includes(query.toLowerCase()),
    insert: (into) => {
      const box = boxInUse();
      setAimless(!box);
      if (box) into(box);
    },
  };
  return (
    <section
      className="shelf"
      aria-label="Fields and functions"
      data-tab={tab}
      data-long={isOpen && (isLong || count > ALWAYS_IN_VIEW)}
    >
      <header className="row">
        <Tabs
          label="What to insert"
          className="row grow"
          tabs={(hasFunctions ? ["Fields", "Functions"] : ["Fields"]).map((name) => [name, name])}
          current={isOpen ? tab : undefined}
          onChoose={(name) => {
            setTab(name);
            setQuery("");
            useShelf.setState({ isOpen: true });
          }}
        />
        <RecordChooser step={step} />
        <IconButton
          icon={isOpen ? ChevronDown : ChevronUp}
          label={isOpen ? "Hide the fields" : "Show the fields"}
          onClick={() => useShelf.setState({ isOpen: !isOpen })}
        />
      </header>
      {isOpen && isLong && (
        <Input label={`Search the ${tab.toLowerCase()}`} placeholder="Search" value={query} onChange={setQuery} />
      )}
      {isOpen && isAimless && (
        <p className="help" role="status">
          Put the cursor in a box first, or drag the field into one.
        </p>
      )}
      {isOpen && (
        <div className="scroll">{tab === "Fields" ? <FieldList {...list} /> : <FunctionList {...list} />}</div>
      )}
    </section>
  );
}
