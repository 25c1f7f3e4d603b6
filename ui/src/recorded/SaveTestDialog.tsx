import { type ReactNode, useEffect, useRef, useState } from "react";
import { bridge, messageOf } from "../bridge/bridge";
import type { MaskableField } from "../bridge/contract";
import { useAnswer } from "../bridge/useAnswer";
import { currentDraft } from "../document/store";
import { SAMPLE_SIZES, usePreview } from "../preview/store";
import { Checkbox, Input, Select } from "../widgets/controls";
import { Labelled, Modal, Notice, Prose } from "../widgets/surfaces";
import { useFew } from "../widgets/useFew";
import { counted, formatCount, sentence } from "../widgets/words";
import { testWasSaved } from "./tests";

interface MaskChoicesProps {
  fields: MaskableField[];
  isMasked: (field: MaskableField) => boolean;
  choose: (name: string, isMasked: boolean) => void;
}

function MaskChoices({ fields, isMasked, choose }: MaskChoicesProps): ReactNode {
  const { shown, search, more } = useFew(fields, "fields", {
    textOf: ({ name }) => name,
    isKept: ({ suspicion }) => suspicion !== null,
  });
  return (
    <>
      {search}
      <div className="scroll mask-choices" role="group" aria-label="Fields to mask">
        {shown.map((field) => (
          <div key={field.name}>
            <Checkbox checked={isMasked(field)} onChange={(checked) => choose(field.name, checked)}>
              {field.name}
            </Checkbox>
            <span className="mono muted clip">{field.example}</span>
            <span className="help clip">{field.suspicion !== null && `Seems personal, ${field.suspicion}`}</span>
          </div>
        ))}
        {more}
      </div>
    </>
  );
}

export function SaveTestDialog({ close }: { close: () => void }): ReactNode {
  const [name, setName] = useState("sample");
  const [limit, setLimit] = useState(usePreview.getState().limit);
  const [choices, setChoices] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [isSaving, setSaving] = useState(false);
  const [refusal, setRefusal] = useState<string>();
  const { answer: offer, error } = useAnswer(String(limit), (signal) =>
    bridge.offerTest(currentDraft(), limit, signal),
  );
  const saving = useRef<AbortController>(null);
  useEffect(() => () => saving.current?.abort(), []);

  const isMasked = (field: MaskableField): boolean => choices.get(field.name) ?? field.suspicion !== null;
  const isTaken = offer?.taken.includes(name.trim()) ?? false;
  const save = async (): Promise<void> => {
    const mask = offer?.fields.filter(isMasked).map((field) => field.name) ?? [];
    const test = { name: name.trim(), limit, mask, may_replace: isTaken };
    saving.current = new AbortController();
    setSaving(true);
    try {
      const { notes } = await bridge.saveTest(currentDraft(), test, saving.current.signal);
      close();
      await testWasSaved(notes);
    } catch (failure) {
      setRefusal(messageOf(failure));
      setSaving(false);
    }
  };
  const trouble = error ?? refusal;
  return (
    <Modal title="Save as test" onClose={close}>
      <div className="stack save-test">
        <div className="two-columns">
          <Labelled label="Name">
            <Input label="Name of the test" value={name} onChange={setName} />
          </Labelled>
          <Labelled label="Records from each source">
            <Select
              label="Records from each source"
              value={String(limit)}
              options={[10, ...SAMPLE_SIZES].map((size) => [String(size), `The first ${formatCount(size)}`] as const)}
              onChange={(size) => setLimit(Number(size))}
            />
          </Labelled>
        </div>
        {!offer && error === undefined && <p role="status">Reading the sample and its answers…</p>}
        {offer && (
          <>
            <p>
              The test holds {counted(offer.records, "record")}
              {offer.answers > 0 && ` and ${counted(offer.answers, "answer")}`} in a file that others can read. Ticked
              fields get made-up values, the same ones throughout, so that lookups and joins still match.
            </p>
            <MaskChoices
              fields={offer.fields}
              isMasked={isMasked}
              choose={(field, checked) => setChoices(new Map(choices).set(field, checked))}
            />
          </>
        )}
        {trouble !== undefined && (
          <Notice tone="error">
            <Prose text={sentence(trouble)} />
          </Notice>
        )}
      </div>
      <footer>
        {isTaken && <span className="help grow">There is a test of that name.</span>}
        <button className="button" onClick={close}>
          Cancel
        </button>
        <button
          className="button primary"
          disabled={!offer || isSaving || name.trim() === ""}
          onClick={() => void save()}
        >
          {isTaken ? "Replace the test" : "Save the test"}
        </button>
      </footer>
    </Modal>
  );
}
