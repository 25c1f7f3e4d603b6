import { asObject, asText, getIn, type JsonObject, type Path } from "../document/json";
import { useDocument } from "../document/store";
import { useSetting } from "../forms/scope";

export const REST_SYSTEM: Path = ["properties", "rest_system"];

interface ConnectionInUse {
  name: string;
  /** The environment, if that has a version of its own. */
  environment: string | undefined;
  /** As the chosen environment has it. Empty if there is no such connection. */
  settings: JsonObject;
}

/** The connection that a setting of this step names. */
export function useConnection(namedAt: Path): ConnectionInUse {
  const name = asText(useSetting(namedAt).value);
  const environment = useDocument((state) => state.environment);
  const declared = useDocument(({ pipeline }) => getIn(pipeline, ["connections", name]));
  const override = useDocument(({ pipeline }) => getIn(pipeline, ["environments", environment, "connections", name]));
  const settings = new Map([...asObject(declared), ...asObject(override)]);
  return { name, environment: override ? environment : undefined, settings };
}
