import { Braces, Columns2, ListTree, type LucideIcon, Search, Table2 } from "lucide-react";
import { memo, type ReactNode } from "react";
import { SAMPLE_SIZES, setSampleSize, usePreview } from "../preview/store";
import { IconButton, Input, Select } from "../widgets/controls";
import { formatCount } from "../widgets/words";
import { type Form, useData } from "./store";

const FORMS: [Form, string, LucideIcon][] = [
  ["table", "Show as a table", Table2],
  ["tree", "Show as a tree", ListTree],
  ["raw", "Show as raw JSON", Braces],
];

interface DataToolsProps {
  showsRecords: boolean;
  hasInput: boolean;
}

export const DataTools = memo(function DataTools({ showsRecords, hasInput }: DataToolsProps): ReactNode {
  const { form, search, beside } = useData();
  const limit = usePreview((state) => state.limit);
  return (
    <div className="data-tools">
      {showsRecords && (
        <>
          <label className="data-search">
            <Search />
            <Input
              label="Search the records"
              placeholder="Search"
              value={search}
              onChange={(text) => useData.setState({ search: text })}
              onKeyDown={({ key }) => key === "Escape" && useData.setState({ search: "" })}
            />
          </label>
          <div role="group" aria-label="Form of the records">
            {FORMS.map(([own, label, icon]) => (
              <IconButton
                key={own}
                icon={icon}
                label={label}
                aria-pressed={form === own}
                onClick={() => useData.setState({ form: own })}
              />
            ))}
          </div>
        </>
      )}
      {hasInput && (
        <IconButton
          icon={Columns2}
          label="Show the input beside it"
          aria-pressed={beside}
          onClick={() => useData.setState({ beside: !beside })}
        />
      )}
      <Select
        label="Sample size"
        value={String(limit)}
        options={SAMPLE_SIZES.map((size) => [String(size), `Sample of ${formatCount(size)}`] as const)}
        onChange={(size) => setSampleSize(Number(size))}
      />
    </div>
  );
});
