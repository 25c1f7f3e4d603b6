import { humanised } from "../widgets/words";
import type { Schema } from "./schema";

/** Keys are short for the sake of the file. These would be riddles as labels. */
const PLAIN_TITLES = new Map(
  Object.entries({
    ancestors: "Fields from above the records",
    auth: "Sign in with",
    by: "Sort by",
    concurrency: "Requests at once",
    continue_on: "Statuses to tolerate",
    create: "Create the table",
    delete: "Request to delete",
    deletes: "Detect deletes too",
    drl: "Drools rules",
    failed: "A result has failed if",
    finalize: "After each batch",
    into: "Name of the new field",
    kind: "Kind of join",
    many: "Allow several matches",
    map: "Fields to rename or remove",
    max_batch: "Records per request",
    max_bytes: "Most bytes per request",
    merge: "Merge into the record",
    names_from: "Column names come from",
    names_into: "Field for the column’s name",
    output_fields: "Columns to fetch",
    pass_through: "Go on without a match",
    results: "Result of each item",
    retry: "Send it again if",
    select: "Path to the records",
    set: "Fields to calculate",
    skip_first: "Records to leave out at the start",
    skip_last: "Records to leave out at the end",
    tls: "Encryption (TLS)",
    upsert: "Request to create or update",
    url: "Address",
    values_from: "Values come from",
    values_into: "Field for the value",
    where: "Keep records where",
    with: "Other records",
  }),
);

export const titleOf = (key: string, schema: Schema): string => schema.title ?? PLAIN_TITLES.get(key) ?? humanised(key);

const stemsOf = (text: string): string[] =>
  (text.toLowerCase().match(/\w+/g) ?? [])
    .filter((word) => !["the", "that", "to", "how", "new", "records"].includes(word))
    .map((word) => word.replace(/s$/, ""));

/** Whether a setting's help says nothing that its label does not. */
export const repeats = (label: string, help = ""): boolean =>
  help.split(" ").length <= 3 || stemsOf(help).every((stem) => stemsOf(label).includes(stem));
