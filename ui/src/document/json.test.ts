import { expect, test } from "vitest";
import { getIn, parse, setIn, stringify } from "./json";
import { readPipeline, writePipeline } from "./pipeline";

test("digits, key order and odd keys survive an edit elsewhere", () => {
  const text = '{"z":9007199254740993,"10":1.10,"2":[1e400,-0],"__proto__":{"é":"\\n"},"n":null}';
  expect(stringify(parse(text))).toBe(text);
  expect(stringify(setIn(parse(text), ["n"], "x"))).toBe(text.replace("null", '"x"'));
});

test("setIn makes what is missing, and removes without making anything", () => {
  const empty = parse("{}");
  expect(stringify(setIn(empty, ["a", 0, "7"], true))).toBe('{"a":[{"7":true}]}');
  expect(setIn(empty, ["a", "b"], undefined)).toBe(empty);
  expect(stringify(setIn(parse("[1,2,3]"), ["1"], undefined))).toBe("[1,3]");
  expect(getIn(parse('{"a":[null]}'), ["a", "0"])).toBeNull();
});

test.each([
  ['{"a":1,\n"a":2}', /line 2.*"a" appears twice/],
  ['{"steps": [],\n}', /line 2/],
  ["", /line 1/],
  ['{"steps": [1]}', /not a pipeline/],
  ["[]", /not a pipeline/],
])("%j is refused", (text, message) => {
  expect(() => readPipeline(text)).toThrow(message);
});

test("steps without an id of their own get one, and unknown keys stay", () => {
  const pipeline = readPipeline('{"later":1,"steps":[{"type":"a","x":2},{"id":"a","type":"a"},{"id":"a","type":"b"}]}');
  expect(writePipeline(pipeline)).toBe(
    '{"later":1,"steps":[{"id":"a_2","type":"a","x":2},{"id":"a","type":"a"},{"id":"a_3","type":"b"}]}',
  );
});
