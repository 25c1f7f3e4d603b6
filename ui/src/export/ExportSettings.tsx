import type { ReactNode } from "react";
import type { Environment, Export, Platform } from "../bridge/contract";
import { ENVIRONMENTS } from "../document/store";
import { Checkbox, Input, Select } from "../widgets/controls";
import { Labelled, Prose } from "../widgets/surfaces";
import { digitsOf, PLATFORMS, useChoices, USUAL_SPARK_SHARDS } from "./choices";

/** What is chosen anew for each export. */
export interface Particulars {
  environment: Environment;
  withTests: boolean;
  /** Values for the machine where it runs, by parameter. */
  given: ReadonlyMap<string, string>;
}

interface Props {
  particulars: Particulars;
  change: (part: Partial<Particulars>) => void;
  /** The last one that could be made. */
  made: Export | undefined;
}

function Needs({ particulars: { given }, change, made }: Props): ReactNode {
  const open = made?.params.filter((param) => param.is_open) ?? [];
  return (
    <>
      {open.length > 0 && (
        <section className="stack snug">
          <h3>Values where it runs</h3>
          {open.map(({ name, purpose }) => (
            <div key={name} className="field">
              <span className="help">
                <Prose text={purpose ?? `The parameter \`${name}\``} />
              </span>
              <Input
                label={`Value of ${name}`}
                className="mono"
                placeholder="Left for whoever runs it"
                value={given.get(name) ?? ""}
                onChange={(value) => change({ given: new Map(given).set(name, value) })}
              />
            </div>
          ))}
        </section>
      )}
      {made && made.secrets.length > 0 && (
        <section className="stack snug">
          <h3>Secrets to set there</h3>
          {made.secrets.map((secret) => (
            <span key={secret} className="mono help">
              {secret}
            </span>
          ))}
        </section>
      )}
    </>
  );
}

export function ExportSettings(props: Props): ReactNode {
  const { particulars, change } = props;
  const { platform, schedule, shards, image, withData } = useChoices();
  const { about, takes } = PLATFORMS[platform];
  const isShardedJob = takes.includes("shards") && Number(shards) > 1;
  return (
    <div className="stack export-settings">
      <div className="stack snug">
        <div className="two-columns">
          <Labelled label="Run it with">
            <Select
              label="Run it with"
              value={platform}
              options={Object.entries(PLATFORMS).map(([name, { title }]) => [name, title] as const)}
              onChange={(name) => useChoices.setState({ platform: name as Platform })}
            />
          </Labelled>
          <Labelled label="Environment">
            <Select
              label="Environment to export"
              value={particulars.environment}
              options={ENVIRONMENTS.map((name) => [name, name] as const)}
              onChange={(name) => change({ environment: name as Environment, given: new Map() })}
            />
          </Labelled>
        </div>
        <p className="help">{about}</p>
      </div>
      {takes.includes("schedule") && (
        <Labelled label={`Schedule: minute, hour${platform === "docker" ? "" : " (UTC)"}, day, month, weekday`}>
          <Input
            label="Schedule"
            className="mono"
            placeholder={isShardedJob ? "None: it runs once" : "0 2 * * * (each night at 2:00)"}
            value={schedule}
            onChange={(text) => useChoices.setState({ schedule: text })}
          />
        </Labelled>
      )}
      {takes.includes("shards") && (
        <Labelled label="Shards">
          <Input
            label="Shards"
            inputMode="numeric"
            placeholder={platform === "spark" ? String(USUAL_SPARK_SHARDS) : "None: one run takes all records"}
            value={shards}
            onChange={(text) => useChoices.setState({ shards: digitsOf(text) })}
          />
        </Labelled>
      )}
      {takes.includes("image") && (
        <Labelled label="Image">
          <Input
            label="Image"
            className="mono"
            placeholder="Named after the pipeline"
            value={image}
            onChange={(text) => useChoices.setState({ image: text })}
          />
        </Labelled>
      )}
      <div>
        <Checkbox checked={withData} onChange={(checked) => useChoices.setState({ withData: checked })}>
          Include small data files from its folder
        </Checkbox>
        <Checkbox checked={particulars.withTests} onChange={(withTests) => change({ withTests })}>
          Include its tests and their records
        </Checkbox>
      </div>
      <Needs {...props} />
    </div>
  );
}
