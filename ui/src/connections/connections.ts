import { catalogue, settingsOf } from "../catalogue/store";
import {
  asObject,
  isList,
  isObject,
  type Json,
  type JsonObject,
  objectOf,
  unusedName,
  withEntry,
  withKeyRenamed,
} from "../document/json";
import { type Pipeline, stepsOf, typeOf } from "../document/pipeline";
import { blankOf, type Schema } from "../forms/schema";
import { NO_PARTS, urlOf } from "./databaseUrl";

export const SANDBOX = "sandbox";

export const DATABASE = "sql";

const USUAL_NAMES: Record<string, string> = { http: "api", [DATABASE]: "database" };

export const connectionsOf = (pipeline: Pipeline): JsonObject => asObject(pipeline.get("connections"));

export const connectionSchema = (type: string): Schema | undefined =>
  catalogue().connections.find((info) => info.type === type)?.schema as Schema | undefined;

export const blankConnection = (type: string): JsonObject =>
  new Map([
    ["type", type],
    ...asObject(blankOf(connectionSchema(type) ?? {})),
    ...(type === DATABASE ? objectOf({ url: urlOf(NO_PARTS) }) : []),
  ]);

/** Adds a connection of this type under a free name. */
export function withNewConnection(pipeline: Pipeline, type: string): [Pipeline, string] {
  const connections = connectionsOf(pipeline);
  const name = unusedName(USUAL_NAMES[type] ?? type, (taken) => connections.has(taken));
  return [withEntry(pipeline, "connections", withEntry(connections, name, blankConnection(type))), name];
}

/** Renames a connection, in the steps that use it and the environments that override it too. */
export function withConnectionRenamed(pipeline: Pipeline, from: string, to: string): Pipeline {
  const renameIn = (holder: JsonObject): JsonObject =>
    holder.has("connections")
      ? withEntry(holder, "connections", withKeyRenamed(connectionsOf(holder), from, to))
      : holder;
  const follow = (value: Json, schema: Schema | undefined): Json => {
    if (schema?.["x-editor"] === "connection") return value === from ? to : value;
    if (isList(value)) return value.map((item) => follow(item, schema?.["x-rest"] ?? schema?.items));
    if (!isObject(value) || !schema?.properties) return value;
    return new Map([...value].map(([key, inner]) => [key, follow(inner, schema.properties?.[key])]));
  };
  const steps = stepsOf(pipeline).map((step) => follow(step, { properties: settingsOf(typeOf(step)) }));
  const renamed = withEntry(renameIn(pipeline), "steps", steps);
  const environments = [...asObject(pipeline.get("environments"))];
  if (environments.length === 0) return renamed;
  return withEntry(renamed, "environments", new Map(environments.map(([name, it]) => [name, renameIn(asObject(it))])));
}
