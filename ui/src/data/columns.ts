import type { Column, Quality } from "../bridge/contract";

const CHARACTER_WIDTH = 7.6;
const DIGIT_WIDTH = 8.3;
const PADDING = 24;
const MENU_WIDTH = 14;
const WIDTHS = { least: 96, most: 320 };

export const titleOf = (column: Column): string => column.keys.join(".");

export const kindName = ({ kind }: Column): string => (kind === "any" ? "mixed" : kind);

export function usualWidth(column: Column): number {
  // Text may be shown in quotes.
  const values = column.kind === "text" ? (column.width + 2) * CHARACTER_WIDTH : column.width * DIGIT_WIDTH;
  const content = Math.max(values, titleOf(column).length * CHARACTER_WIDTH + MENU_WIDTH);
  return Math.round(Math.min(WIDTHS.most, Math.max(WIDTHS.least, content + PADDING)));
}

export const QUALITY_WORDS: Record<Quality, string> = { valid: "valid", empty: "empty", error: "failed" };

export const qualitiesOf = ({ valid, empty, errors }: Column): [Quality, number][] => [
  ["valid", valid],
  ["empty", empty],
  ["error", errors],
];
