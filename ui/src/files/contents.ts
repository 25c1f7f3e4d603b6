import { messageOf } from "../bridge/bridge";
import type { PipelineFile } from "../bridge/contract";
import { expectedHeights } from "../canvas/heights";
import { graph } from "../document/actions";
import { withEveryStepPlaced } from "../document/layout";
import { type Pipeline, readPipeline } from "../document/pipeline";

/** A file's text as the canvas needs it, with an id and a place for each step. */
export function contentsOf({ path, text }: Pick<PipelineFile, "path" | "text">): Pipeline {
  try {
    const pipeline = readPipeline(text);
    return withEveryStepPlaced(pipeline, graph.wires(pipeline), expectedHeights(pipeline));
  } catch (error) {
    throw new Error(`${path} was left as it is: ${messageOf(error)}.`, { cause: error });
  }
}
