import type { ReactNode } from "react";
import { ConnectionCard } from "../connections/ConnectionCard";
import { asObject, type Path } from "../document/json";
import { useProblems } from "../problems/problems";
import { Fold } from "../widgets/surfaces";
import { counted } from "../widgets/words";
import { useConnection } from "./connection";

export function ConnectionInUse({ namedAt }: { namedAt: Path }): ReactNode {
  const { name, environment, settings } = useConnection(namedAt);
  const isFaulty = useProblems().some(
    ({ step, setting, severity }) => step === null && severity === "error" && setting.includes(name),
  );
  if (settings.size === 0) return null;
  const operations = asObject(settings.get("operations")).size;
  return (
    <div className="nested-folds attached">
      <Fold
        key={name}
        title="Address and operations"
        remark={counted(operations, "operation")}
        startOpen={operations === 0}
        holdOpen={isFaulty}
      >
        <ConnectionCard name={name} environment={environment} showsOperations />
      </Fold>
    </div>
  );
}
