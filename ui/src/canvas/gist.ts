import { asList, asObject, asText, getIn, isList, isObject, type Json } from "../document/json";
import type { Step } from "../document/pipeline";
import { counted } from "../widgets/words";

/** The setting that says most about a step: the first of these that it has. */
const TELLING = "path file table where set routes by key field fields names_from with into message query".split(" ");

function named(value: Json | undefined): string {
  if (isObject(value)) return [...value.keys()].join(", ");
  if (!isList(value)) return asText(value);
  return value
    .map((item) => asText(isObject(item) ? (item.get("name") ?? item.get("field")) : item))
    .filter(Boolean)
    .join(", ");
}

const howMany = (count: number, noun: string): string => (count > 0 ? counted(count, noun) : "");

/** What a step does, in the few words that fit on its card. It is empty if its settings say nothing yet. */
export function gistOf(step: Step): string {
  const request = asObject(step.get("upsert") ?? step.get("delete") ?? step);
  if (request.has("url")) return `${asText(request.get("method"))} ${asText(request.get("url"))}`.trim();
  const rules = step.get("rules");
  const mapped = asObject(step.get("map")).size;
  const own = [
    mapped > 0 ? `${mapped} changed` : "",
    howMany(asList(step.get("records")).length, "record"),
    howMany(isList(rules) ? rules.length : asObject(rules).size, "rule"),
    /\b(?:function|fn)\s+(\w+)/.exec(asText(step.get("code")))?.[1],
    asText(getIn(step, ["properties", "rest_system"])),
  ];
  const settings = TELLING.map((key) => {
    const text = named(step.get(key));
    return key === "path" || key === "file" ? text.split(/[\\/]/).at(-1) : text;
  });
  return [...own, ...settings].find(Boolean) ?? "";
}
