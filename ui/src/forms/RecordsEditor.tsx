import { X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { asList, asObject, type JsonObject, withEntry, withKeyRenamed } from "../document/json";
import { AddButton, IconButton, NameInput } from "../widgets/controls";
import { useFew } from "../widgets/useFew";
import { focusSetting } from "./collections";
import { LITERAL_HELP } from "./literal";
import { type EditorProps, useSetting } from "./scope";
import { ValueEditor } from "./ValueEditor";

/** Inline records as a small table. */
export function RecordsEditor({ path }: EditorProps): ReactNode {
  const setting = useSetting(path);
  const records = asList(setting.value).map(asObject);
  const columns = [...new Set(records.flatMap((record) => [...record.keys()]))];
  const refuse = (name: string): string | undefined => (columns.includes(name) ? "That column exists." : undefined);
  const changeEach = (change: (record: JsonObject) => JsonObject): void =>
    setting.set((records.length > 0 ? records : [asObject(undefined)]).map(change));
  const [firstAdded, setFirstAdded] = useState(Infinity);
  const { shown, more } = useFew([...records.keys()], "records", { isKept: (row) => row >= firstAdded });
  const addRecord = (): void => {
    setFirstAdded(Math.min(firstAdded, records.length));
    setting.set([...records, new Map(columns.map((column) => [column, null]))]);
    focusSetting([...path, records.length]);
  };
  return (
    <>
      <div className="records-editor">
        <table>
          <thead>
            <tr>
              {columns.map((column, index) => (
                <th key={index}>
                  <div className="row">
                    <NameInput
                      label="Name of column"
                      value={column}
                      refuse={refuse}
                      onCommit={(name) => changeEach((record) => withKeyRenamed(record, column, name))}
                    />
                    <IconButton
                      icon={X}
                      label={`Remove column ${column}`}
                      onClick={() => changeEach((record) => withEntry(record, column, undefined))}
                    />
                  </div>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((row) => (
              <tr key={row} data-setting={[...path, row].join("/")}>
                {columns.map((column) => (
                  <td key={column}>
                    <ValueEditor path={[...path, row, column]} label={`${column} of record ${row + 1}`} />
                  </td>
                ))}
                <td className="tight">
                  <IconButton
                    icon={X}
                    label={`Remove record ${row + 1}`}
                    onClick={() => setting.set(records.toSpliced(row, 1))}
                  />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {more}
      <AddButton onClick={addRecord}>Add a record</AddButton>
      <NameInput
        label="Add a column"
        placeholder="+ Name a new column, then Enter"
        value=""
        refuse={refuse}
        onCommit={(name) => changeEach((record) => withEntry(record, name, null))}
      />
      <p className="help">{LITERAL_HELP} The button in a cell makes it a record or a list.</p>
    </>
  );
}
