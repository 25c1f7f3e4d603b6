import { invoke } from "@tauri-apps/api/core";
import type { Comparisons } from "../generated/Comparisons";
import type { Followed } from "../generated/Followed";
import type { GivenRecord } from "../generated/GivenRecord";
import type { PastedRequest } from "../generated/PastedRequest";
import type { SentOne } from "../generated/SentOne";
import type { SourceField } from "../generated/SourceField";
import type { TargetField } from "../generated/TargetField";
import type { TriedResults } from "../generated/TriedResults";
import { invokeJob } from "./bridge";
import type { Cell, Draft, Environment, Request } from "./contract";

export type { Comparand } from "../generated/Comparand";
export type { Comparison } from "../generated/Comparison";
export type { Relation } from "../generated/Relation";
export type { Comparisons, Followed, GivenRecord, PastedRequest, SentOne, TargetField };

/** What the editors of a step's settings ask of the shell. */
export const editing = {
  readCondition: (formula: string): Promise<Comparisons | null> => invoke("read_condition", { formula }),
  writeCondition: (comparisons: Comparisons): Promise<string> => invoke("write_condition", { comparisons }),
  spellFields: (paths: string[]): Promise<string[]> => invoke("spell_fields", { paths }),
  tryFormula: (draft: Draft, record: GivenRecord, earlier: string[][], formula: string): Promise<Cell> =>
    invoke("try_formula", { draft, record, earlier, formula }),
  tryResults: (draft: Draft, answer: string, select: string, formula: string): Promise<TriedResults> =>
    invoke("try_results", { draft, answer, select, formula }),
  tryIri: (draft: Draft, step: string, record: GivenRecord, iri: string): Promise<string[]> =>
    invoke("try_iri", { draft, step, record, iri }),
  formatOfPath: (draft: Draft, path: string): Promise<string | null> => invoke("format_of_path", { draft, path }),
  suggestMatches: (sample: string, sources: SourceField[]): Promise<TargetField[]> =>
    invoke("suggest_matches", { sample, sources }),
  followRenames: (draft: Draft, edited: string, step: string): Promise<Followed> =>
    invoke("follow_renames", { draft, edited, step }),
  importCurl: (
    command: string,
    fields: SourceField[],
    isWriter: boolean,
    environment: Environment,
  ): Promise<PastedRequest> => invoke("import_curl", { command, fields, isWriter, environment }),
  showRequest: (draft: Draft, step: string, record: GivenRecord): Promise<Request> =>
    invoke("show_request", { draft, step, record }),
  sendOne: (draft: Draft, step: string, record: GivenRecord, signal: AbortSignal): Promise<SentOne> =>
    invokeJob("send_one", { draft, step, record }, signal),
};
