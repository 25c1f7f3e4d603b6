import { expect, test } from "vitest";
import { readPipeline } from "../document/pipeline";
import { offersAfter, withButtonNames } from "./recovery";

const having = (...types) => readPipeline(JSON.stringify({ steps: types.map((type) => ({ type })) }));
const failing = (error) => ({ failure: { error }, steps: {} });
const counting = (outcomes) => ({ failure: null, steps: { send: { outcomes } } });
const offered = (pipeline, report, status) =>
  offersAfter(pipeline, report, status && { id: 4, status }).map(({ recovery }) => recovery);

const sending = having("write_http");

test("a killed run can be resumed, unless it only wrote files", () => {
  expect(offered(sending, null, "unfinished")).toEqual([{ resume: true }, { fresh: true }]);
  expect(offered(having("write_file"), null, "unfinished")).toEqual([]);
});

test("a changed input cannot be resumed", () => {
  expect(offered(sending, failing("Input changed"))).toEqual([{ fresh: true }]);
});

test("failed records can be resent, and a clean run leaves nothing to do", () => {
  expect(offered(sending, counting({ sent: 1, failed: 1 }), "succeeded")).toEqual([{ resend: 4 }]);
  expect(offered(sending, counting({ sent: 2 }), "succeeded")).toEqual([]);
});

test("flags become the names of buttons", () => {
  expect(withButtonNames("Run with `--resume --allow-mass-delete`, or `--resume`.")).toBe(
    "Run with “Confirm the deletes”, or “Resume”.",
  );
});
