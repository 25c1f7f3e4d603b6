import { createContext } from "react";
import type { DtlFunction } from "../bridge/contract";
import { catalogue } from "../catalogue/store";
import { type KnownField, suggestionsOf } from "../preview/fields";

interface Surroundings {
  /** The names of the rules that can be applied. */
  rules: readonly string[];
  /** The outermost fields that reach the step, each with its kind. */
  names: [name: string, kind: string][];
  /** What an expression can read: each field as DTL spells it, and the variables. */
  paths: [path: string, remark: string][];
  /** Shows the help of the call that has the focus. */
  explain: (info: DtlFunction | undefined) => void;
}

const VARIABLES: Surroundings["paths"] = [
  ["_S.", "the whole source"],
  ["_T.", "the target so far"],
  ["_.", "the item at hand"],
  ["_P._S.", "the source of the calling rule"],
  ["_R._S.", "the outermost source"],
];

export function suggestionsFor(known: KnownField[]): Pick<Surroundings, "names" | "paths"> {
  const fields = suggestionsOf(known).filter(([path]) => !path.includes("["));
  return {
    names: fields.filter(([path]) => !path.includes(".")),
    paths: [...fields.map(([path, kind]): [string, string] => [`_S.${path}`, kind]), ...VARIABLES],
  };
}

export const DtlContext = createContext<Surroundings>({ rules: [], names: [], paths: [], explain: () => {} });

export const functionsOf = (isStatement: boolean): DtlFunction[] =>
  catalogue().dtl.filter((info) => info.is_statement === isStatement);

export const functionNamed = (name: unknown, isStatement: boolean): DtlFunction | undefined =>
  catalogue().dtl.find((info) => info.name === name && info.is_statement === isStatement);
