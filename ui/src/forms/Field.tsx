import type { ReactNode } from "react";
import type { Path } from "../document/json";
import { ProblemsAt } from "../problems/ProblemsAt";
import { Prose } from "../widgets/surfaces";

interface FieldProps {
  path: Path;
  label: string;
  help?: string;
  /** Puts the help above a control that is too tall for it to be noticed below. */
  helpFirst?: boolean;
  /** Keys below `path` whose controls show their own problems. */
  except?: Path;
  /** A button at the end of the label's line. */
  action?: ReactNode;
  children: ReactNode;
}

/** A setting's label, control, problems and help. */
export function Field({ path, label, help, helpFirst, except, action, children }: FieldProps): ReactNode {
  const helpText = help && (
    <p className="help">
      <Prose text={help} />
    </p>
  );
  return (
    <div className="field" role="group" aria-label={label} data-setting={path.join("/")}>
      <div className="field-label">
        <span>{label}</span>
        {action}
      </div>
      {helpFirst && helpText}
      {children}
      <ProblemsAt path={path} except={except} />
      {!helpFirst && helpText}
    </div>
  );
}
