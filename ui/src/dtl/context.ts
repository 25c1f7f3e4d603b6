import { createContext } from "react";
import type { DtlFunction } from "../bridge/contract";
import { catalogue } from "../catalogue/store";

interface Surroundings {
  /** The names of the rules that can be applied. */
  rules: readonly string[];
  /** The fields that reach the step, each with its kind. */
  fields: readonly (readonly [path: string, kind: string])[];
  /** Shows the help of the call that has the focus. */
  explain: (info: DtlFunction | undefined) => void;
}

export const DtlContext = createContext<Surroundings>({ rules: [], fields: [], explain: () => {} });

export const functionsOf = (isStatement: boolean): DtlFunction[] =>
  catalogue().dtl.filter((info) => info.is_statement === isStatement);

export const functionNamed = (name: unknown, isStatement: boolean): DtlFunction | undefined =>
  catalogue().dtl.find((info) => info.name === name && info.is_statement === isStatement);
