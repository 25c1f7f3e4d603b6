import { CircleAlert, CircleCheck, CircleX, FlaskConical, Hourglass } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { bridge, messageOf } from "../bridge/bridge";
import type { TestResult } from "../bridge/contract";
import { latestOnly } from "../bridge/latest";
import { currentDraft, useDocument } from "../document/store";
import { ask, attempt } from "../files/dialogs";
import { usePreview } from "../preview/store";
import { Hint, Notice, Prose } from "../widgets/surfaces";
import { counted, sentence } from "../widgets/words";
import { DifferenceTable } from "./DifferenceTable";
import { compareWithSaved, runTests, saveAsTest, useTestRound } from "./tests";

const DELAY_MS = 250;

const VERDICTS = {
  passed: { Icon: CircleCheck, words: "Passed" },
  updated: { Icon: CircleCheck, words: "Updated" },
  failed: { Icon: CircleX, words: "Failed" },
  refused: { Icon: CircleAlert, words: "Could not be run" },
};

interface Results {
  results?: TestResult[];
  error?: string;
  isStale: boolean;
}

/** Tests reach nothing outside, so they run again after each edit. Each edit makes a new preview. */
function useResults(hasFile: boolean): Results {
  const [serial, round] = [usePreview((state) => state.serial), useTestRound((state) => state.round)];
  const occasion = `${serial} ${round}`;
  const [last, setLast] = useState<Omit<Results, "isStale"> & { occasion: string }>();
  useEffect(() => {
    if (!hasFile) return;
    const latest = latestOnly<TestResult[]>(
      (results) => setLast({ occasion, results }),
      (error) => setLast({ occasion, error: messageOf(error) }),
      DELAY_MS,
    );
    latest((signal) => bridge.runTests(currentDraft(), null, signal));
    return () => latest(null);
  }, [occasion, hasFile]);
  return hasFile ? { ...last, isStale: last?.occasion !== occasion } : { results: [], isStale: false };
}

async function accept(name: string): Promise<void> {
  const message = `The file of \`${name}\` will expect what the pipeline on screen gives now.`;
  if ((await ask({ kind: "confirm", title: "Update the test?", message, action: "Update" })) !== "confirm") return;
  await attempt("The test was not updated", async () => {
    const results = await bridge.runTests(currentDraft(), name, new AbortController().signal);
    const trouble = results.find((result) => result.name === name)?.trouble;
    if (trouble) throw new Error(trouble);
    return true;
  });
  runTests();
}

function Result({ result, isStale }: { result: TestResult; isStale: boolean }): ReactNode {
  const { name, status, differences, difference_count: count, trouble } = result;
  const { Icon, words } = VERDICTS[status];
  return (
    <li className="stack snug" data-status={status}>
      <div className="row">
        <Icon />
        <strong>{name}</strong>
        <span className="muted grow">
          {words}
          {count > 0 && `, with ${counted(count, "difference")}`}
          {count > differences.length && `. These are the first ${differences.length}`}
        </span>
        {count > 0 && (
          <button className="button" disabled={isStale} onClick={() => void accept(name)}>
            Expect this instead…
          </button>
        )}
      </div>
      {trouble !== null && (
        <p>
          <Prose text={sentence(trouble)} />
        </p>
      )}
      {count > 0 && <DifferenceTable differences={differences} sides={["Expected", "Got"]} />}
    </li>
  );
}

function Tests({ hasFile }: { hasFile: boolean }): ReactNode {
  const { results, error, isStale } = useResults(hasFile);
  const passed = results?.filter(({ status }) => status === "passed").length ?? 0;
  return (
    <>
      <div className="panel-bar">
        <span className="grow" role="status">
          {results && results.length > 0 && `${passed} of ${counted(results.length, "test")} passed`}
        </span>
        <button className="button" disabled={!hasFile} onClick={() => void compareWithSaved()}>
          Compare with the saved file…
        </button>
        <button className="button" onClick={() => void saveAsTest()}>
          Save as test…
        </button>
      </div>
      {error !== undefined && (
        <Notice tone="error">
          <Prose text={sentence(error)} />
        </Notice>
      )}
      {!results && error === undefined && (
        <Hint icon={Hourglass} title="Running the tests">
          They use no network and no secrets, and write nothing.
        </Hint>
      )}
      {results?.length === 0 && (
        <Hint icon={FlaskConical} title="No tests yet">
          A test keeps a sample and what comes of it, and tells you when an edit changes that.
        </Hint>
      )}
      {results && results.length > 0 && (
        <ul className="scroll test-results" aria-label="Tests" tabIndex={0} aria-busy={isStale}>
          {results.map((result) => (
            <Result key={result.name} result={result} isStale={isStale} />
          ))}
        </ul>
      )}
    </>
  );
}

export function TestsPanel(): ReactNode {
  const path = useDocument((state) => state.path);
  return <Tests key={path} hasFile={path !== null} />;
}
