import { Digits, type Json, parse } from "../document/json";

/** The part of JSON Schema that steps use to describe their settings. */
export interface Schema {
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  examples?: unknown[];
  const?: string;
  enum?: string[];
  oneOf?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  items?: Schema;
  "x-editor"?: string;
  /** Help for each value of `enum`. */
  "x-choices"?: Record<string, string>;
  /** The type of connection that a `connection` setting takes, if not an API. */
  "x-connection"?: string;
  /** Which of the `template` step's templates read this property. */
  "x-templates"?: string[];
  /** The settings of a `rest` transform in a template of the user's own. */
  "x-rest"?: Schema;
  /** The names of DTL rules that the step runs. */
  "x-rules"?: string[];
  "x-advanced"?: boolean;
  /** The formats of file that the setting is for, if not all. */
  "x-formats"?: string[];
}

/** The schema of each value of an object whose keys are the user's own. */
export const valuesOf = (schema: Schema): Schema =>
  typeof schema.additionalProperties === "object" ? schema.additionalProperties : {};

/** The forms a setting may take, by the value of its `type` key, if it has several. */
export function variantsOf(schema: Schema): Map<string, Schema> | undefined {
  const variants = new Map<string, Schema>();
  for (const alternative of schema.oneOf ?? []) {
    const tag = alternative.properties?.type?.const;
    if (tag === undefined) return undefined;
    variants.set(tag, alternative);
  }
  return variants.size > 0 ? variants : undefined;
}

export function defaultOf(schema: Schema): Json | undefined {
  return schema.default === undefined || schema.default === null ? undefined : parse(JSON.stringify(schema.default));
}

/** The value that a newly added setting or list item starts with. */
export function blankOf(schema: Schema): Json {
  const preset = defaultOf(schema) ?? schema.const ?? schema.enum?.[0];
  if (preset !== undefined) return preset;
  const [variant] = variantsOf(schema)?.values() ?? [];
  if (variant) return blankOf(variant);
  switch (schema.type) {
    case "object":
      return new Map((schema.required ?? []).map((key) => [key, blankOf(schema.properties?.[key] ?? {})]));
    case "array":
      return [];
    case "boolean":
      return false;
    case "integer":
    case "number":
      return new Digits("0");
    default:
      return "";
  }
}
