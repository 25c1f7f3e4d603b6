export const formatCount = (count: number): string => count.toLocaleString("en-US");

const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** A count in five characters at most, such as 1,707 or 307K. */
export const shortCount = (count: number): string => (count < 10_000 ? formatCount(count) : COMPACT.format(count));

export const counted = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

const ACRONYMS = /\b(api|ca|csv|drl|http|iri|json|rdf|sql|tls|tsv|url|xml)\b/gi;

const FULL_NAMES = new Map([
  ["js", "JavaScript"],
  ["jsonl", "JSON Lines"],
  ["excel_csv", "CSV for Excel"],
  ["xlsx", "Excel workbook"],
  ["xls", "Excel 97–2003 workbook"],
  ["ods", "OpenDocument spreadsheet"],
]);

/** A setting's key as a label: `base_url` reads "Base URL". */
export const humanised = (key: string): string =>
  FULL_NAMES.get(key) ?? capitalised(key.replaceAll("_", " ")).replace(ACRONYMS, (word) => word.toUpperCase());

export const clipped = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length)}…` : text;

/** A clause from the engine, as a sentence. */
export const sentence = (clause: string): string => capitalised(clause) + (/[.?!:]$/.test(clause) ? "" : ".");

/** The first few of some names, and how many more there are. */
export const listed = (names: string[], most: number): string =>
  names.slice(0, most).join(", ") + (names.length > most ? ` and ${formatCount(names.length - most)} more` : "");
