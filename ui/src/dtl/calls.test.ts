import { expect, test } from "vitest";
import { asObject, parse, stringify } from "../document/json";
import { layoutOf, rulesAsText, rulesFromText, withRuleRenamed } from "./calls";

const parameter = (name: string, presence: "required" | "optional" | "repeated") =>
  ({ name, presence, takes: "value" }) as const;

test("spare arguments go to repeated parameters, then to optional ones from the left", () => {
  const range = [parameter("start", "optional"), parameter("stop", "required"), parameter("step", "optional")];
  const cases = [parameter("when", "repeated"), parameter("then", "repeated"), parameter("else", "optional")];
  const told = (parameters: typeof range, count: number) => {
    const { bound, openings } = layoutOf(parameters, count);
    return [...bound.map((it) => it?.name ?? "-"), ...openings.map((it) => `+${it.parameters[0]?.name}@${it.at}`)].join(
      " ",
    );
  };
  expect(told(range, 1)).toBe("stop +start@0");
  expect(told(range, 2)).toBe("start stop +step@2");
  expect(told(range, 4)).toBe("start stop step -");
  expect(told(cases, 3)).toBe("when then else +when@2");
});

test("a renamed rule is still the one that is applied", () => {
  const rules = asObject(parse('{"default":[["add","line",["apply","line","line"]]],"line":[]}'));
  expect(stringify(withRuleRenamed(rules, "line", "row"))).toBe(
    '{"default":[["add","line",["apply","row","line"]]],"row":[]}',
  );
  const hopping = '{"default":[["merge",["hops",{"return":["apply","line","o"]}]]]}';
  expect(stringify(withRuleRenamed(asObject(parse(hopping)), "line", "row"))).toBe(hopping.replace("line", "row"));
});

test("rules come back from their text with every digit, also from a whole transform", () => {
  const rules = '{"default":[["add","n",12345678901234567890.10]],"one":["copy","*"]}';
  expect(stringify(rulesFromText(rulesAsText(asObject(parse(rules))), "default"))).toBe(rules);
  expect(stringify(rulesFromText(`{"type":"dtl","rules":${rules}}`, "default"))).toBe(rules);
});
