import { WandSparkles } from "lucide-react";
import { type ReactNode, useState } from "react";
import { asText } from "../document/json";
import { attempt } from "../files/dialogs";
import { FileEditor } from "../forms/scalars";
import { type EditorProps, useSetting, useStepId } from "../forms/scope";
import { Notice, Prose } from "../widgets/surfaces";
import { READ_FILE, settle, suggestSettings, useOffers } from "./suggestions";

/** A file to read. For a source's, the other settings are suggested from it. */
export function SourceFileEditor(props: EditorProps): ReactNode {
  const id = useStepId() ?? "";
  const isSource = useSetting(["type"]).value === READ_FILE;
  const path = asText(useSetting(props.path).value);
  const offers = useOffers((state) => state.byPath.get(path));
  const [isReading, setReading] = useState(false);
  const [fruitless, setFruitless] = useState<string>();
  if (!isSource) return <FileEditor {...props} />;

  const suggest = async (file: string, anew: boolean): Promise<void> => {
    setReading(true);
    const found = await attempt("The file was not read", () => suggestSettings(id, file, anew));
    setFruitless(anew && !found ? file : undefined);
    setReading(false);
  };
  return (
    <>
      <FileEditor {...props} onChosen={(file) => void suggest(file, false)} />
      {offers?.map((offer) => (
        <Notice key={offer.message} tone="warning">
          <Prose text={offer.message} />
          <div className="row wrap choices">
            {offer.choices.map(({ label, patch }) => (
              <button key={label} className="button" onClick={() => settle(id, path, offer, patch)}>
                <span className="clip">{label}</span>
              </button>
            ))}
            <button className="link" onClick={() => settle(id, path, offer)}>
              Keep as it is
            </button>
          </div>
        </Notice>
      ))}
      {(path !== "" || isReading) && (
        <button
          className="add-button"
          aria-busy={isReading}
          disabled={isReading}
          onClick={() => void suggest(path, true)}
        >
          <WandSparkles /> {isReading ? "Reading the file…" : "Suggest settings from the file"}
        </button>
      )}
      {fruitless === path && (
        <Notice tone="info">
          Nothing to suggest: the file needs no settings, or the path is not that of one readable file.
        </Notice>
      )}
    </>
  );
}
