import { Database, Search } from "lucide-react";
import { type ReactNode, useState } from "react";
import { bridge } from "../bridge/bridge";
import type { DatasetSummary, ShareListing, ShareQuery } from "../bridge/contract";
import { useAnswer } from "../bridge/useAnswer";
import { CellView } from "../data/CellView";
import { currentDraft, useDocument } from "../document/store";
import { type Fields, flatten } from "../preview/cells";
import { PAGE_SIZE, PagedList } from "../run/PagedList";
import { Input, Select } from "../widgets/controls";
import { Fold, Hint, Modal, Notice } from "../widgets/surfaces";
import { formatCount, humanised } from "../widgets/words";
import { Comparison } from "./Comparison";
import { fieldsOfJson } from "./compared";
import { toneOfOutcome } from "./outcomes";

const MOST_SHOWN_FIELDS = 300;
const TYPING_MS = 150;

function FieldList({ fields }: { fields: Fields }): ReactNode {
  return (
    <dl className="share-fields">
      {fields.slice(0, MOST_SHOWN_FIELDS).map(([path, cell]) => (
        <div key={path}>
          <dt>{path}</dt>
          <dd>
            <CellView cell={cell} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Detail({ row }: { row: ShareListing }): ReactNode {
  const fields = fieldsOfJson(row.record);
  const isNested = ([key]: Fields[number]): boolean => key === "$source" || key.startsWith("$trace_");
  const titleOf = (key: string): string => (key === "$source" ? "The record that came in" : `Trace of ${key.slice(7)}`);
  return (
    <div className="scroll padded stack share-row">
      <Comparison row={fields} />
      <FieldList fields={flatten(fields.filter((field) => !isNested(field)))} />
      {fields.filter(isNested).map(([key, cell]) => (
        <Fold key={key} title={titleOf(key)} startOpen={key === "$source" && row.outcome !== "conflict"}>
          <FieldList fields={flatten([[key, cell]]).map(([path, value]) => [path.slice(key.length + 1), value])} />
        </Fold>
      ))}
    </div>
  );
}

interface RowsProps extends Pick<ShareQuery, "dataset" | "outcome" | "start"> {
  /** How many rows have that outcome. */
  total: number;
}

function Rows({ total, ...query }: RowsProps): ReactNode {
  const [skip, setSkip] = useState(0);
  // One more than is shown tells whether there is a next page.
  const ask = (): Promise<ShareListing[]> => bridge.shareRows(currentDraft(), { ...query, skip, most: PAGE_SIZE + 1 });
  const { answer, error } = useAnswer(String(skip), ask, query.start === "" ? 0 : TYPING_MS);
  if (error) return <Notice tone="error">{error}</Notice>;
  if (answer?.length === 0) {
    return (
      <Hint icon={Search} title="No row matches">
        Type the start of a record’s id, or of the key that the API gave it.
      </Hint>
    );
  }
  return (
    <PagedList
      page={answer?.slice(0, PAGE_SIZE) ?? []}
      skip={skip}
      hasMore={(answer?.length ?? 0) > PAGE_SIZE}
      extent={query.start === "" ? formatCount(total) : "those found"}
      onTurn={setSkip}
      row={({ id, outcome }) => (
        <>
          <span className="clip grow mono">{id}</span>
          <span className="badge" data-tone={toneOfOutcome(outcome)}>
            {humanised(outcome)}
          </span>
        </>
      )}
      detail={(row) => <Detail key={row.id} row={row} />}
    />
  );
}

function Datasets({ datasets, first }: { datasets: DatasetSummary[]; first: string[] }): ReactNode {
  const usual = first.find((name) => datasets.some((it) => it.name === name)) ?? datasets[0]?.name ?? "";
  const [query, setQuery] = useState({ dataset: usual, outcome: "", start: "" });
  const outcomes = datasets.find(({ name }) => name === query.dataset)?.outcomes ?? [];
  const total = outcomes.reduce((sum, [, count]) => sum + count, 0);
  return (
    <>
      <div className="row">
        <Select
          label="Dataset"
          value={query.dataset}
          options={datasets.map(({ name }) => [name, name] as const)}
          onChange={(dataset) => setQuery({ ...query, dataset, outcome: "" })}
        />
        <Select
          label="Last outcome"
          value={query.outcome}
          options={[
            ["", `All rows (${formatCount(total)})`],
            ...outcomes.map(([name, count]) => [name, `${humanised(name)} (${formatCount(count)})`] as const),
          ]}
          onChange={(outcome) => setQuery({ ...query, outcome })}
        />
        <Input
          label="Find by id or key"
          placeholder="Find by id or key"
          value={query.start}
          onChange={(start) => setQuery({ ...query, start })}
        />
      </div>
      <Rows
        key={JSON.stringify(query)}
        {...query}
        total={outcomes.find(([name]) => name === query.outcome)?.[1] ?? total}
      />
    </>
  );
}

/** The share datasets of the chosen environment. It opens at the first of `first` that there is. */
export function DatasetBrowser({ first, onClose }: { first: string[]; onClose: () => void }): ReactNode {
  const environment = useDocument((state) => state.environment);
  const { answer: datasets, error } = useAnswer(environment, () => bridge.shareDatasets(currentDraft()));
  return (
    <Modal title={`Share datasets in ${environment}`} onClose={onClose}>
      <div className="dataset-browser stack">
        {error && <Notice tone="error">{error}</Notice>}
        {datasets?.length === 0 && (
          <Hint icon={Database} title="Nothing has been shared yet">
            A run of “Share with API” keeps a row here for each record, with what became of it.
          </Hint>
        )}
        {datasets && datasets.length > 0 && <Datasets datasets={datasets} first={first} />}
      </div>
      <footer>
        <button className="button" onClick={onClose}>
          Close
        </button>
      </footer>
    </Modal>
  );
}
