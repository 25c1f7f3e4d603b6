import type { ReactNode } from "react";
import type { Reach } from "../bridge/contract";
import { ENVIRONMENTS } from "../document/store";
import { scrolledByKeys } from "../widgets/focus";

const ROLES: Record<Reach["hosts"][number]["role"], string> = {
  api: "API",
  sign_in: "Signs in at",
  proxy: "Proxy",
  database: "Database",
  sandbox: "Sandbox",
  unclear: "Address",
};

function ReachCard({ reach, isNews }: { reach: Reach; isNews: boolean }): ReactNode {
  const { connection, environments, hosts, secrets, files } = reach;
  return (
    <section className="card reach">
      <header className="row">
        <strong className="clip">{connection || "Steps without a connection"}</strong>
        {isNews && (
          <span className="badge" data-tone="warning">
            New
          </span>
        )}
        <span className="muted trailing">
          {environments.length === ENVIRONMENTS.length ? "Every environment" : environments.join(", ")}
        </span>
      </header>
      <dl>
        {hosts.map(({ role, address }) => (
          <div key={role + address}>
            <dt>{ROLES[role]}</dt>
            <dd className="mono">{address}</dd>
          </div>
        ))}
        {secrets.length > 0 && (
          <div>
            <dt>Your secrets</dt>
            <dd className="mono">{secrets.join(", ")}</dd>
          </div>
        )}
        {files.length > 0 && (
          <div>
            <dt>Your files</dt>
            <dd className="mono">{files.join(", ")}</dd>
          </div>
        )}
      </dl>
    </section>
  );
}

export function Hosts({ reaches }: { reaches: Reach[] }): ReactNode {
  const pending = reaches.filter((reach) => !reach.is_allowed);
  if (reaches.length === 0) return <p>This pipeline connects to nothing and uses no secret.</p>;
  return (
    <>
      <p>
        {pending.length > 0
          ? "Once allowed, previews and runs can send these hosts your data, and the secrets and files named here. Allow them only if you know them all."
          : "This pipeline may use these hosts and secrets."}
      </p>
      <div className="stack snug scroll reaches" {...scrolledByKeys("Hosts and secrets")}>
        {[...pending, ...reaches.filter((reach) => reach.is_allowed)].map((reach, index) => (
          <ReachCard key={index} reach={reach} isNews={!reach.is_allowed && pending.length < reaches.length} />
        ))}
      </div>
    </>
  );
}
