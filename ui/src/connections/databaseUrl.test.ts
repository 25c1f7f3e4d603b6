import { expect, test } from "vitest";
import { partsOf, splitPassword, urlOf } from "./databaseUrl";

test("the parts of a URL come back as they were typed", () => {
  const parts = { scheme: "mysql", user: "ines@shop", host: "${host}", port: "3307", database: "100% crm" };
  expect(urlOf(parts)).toBe("mysql://ines%40shop@${host}:3307/100%25%20crm");
  expect(partsOf(urlOf(parts))).toEqual(parts);
  expect(partsOf("sqlite://data/shop.db")).toMatchObject({ scheme: "sqlite", database: "data/shop.db" });
});

test("a URL that says more than its parts is not taken apart", () => {
  const urls = ["postgres://a:pw@db/crm", "postgres://db/crm?sslmode=require", "${secret:URL}", "sqlite:5%.db"];
  expect(urls.map(partsOf)).toEqual(urls.map(() => undefined));
});

test.each([
  ["postgres://ines:p%40ss:w@rd@db:5432/crm?a=b@c", ["postgres://ines@db:5432/crm?a=b@c", "p@ss:w@rd"]],
  ["mysql://ines:100%@db/crm", ["mysql://ines@db/crm", "100%"]],
  ["postgres://ines@db:5432/a@b"],
  ["postgres://ines:${secret:DB}@db/crm"],
])("%s is parted from its password", (url, parts = [url]) => {
  expect(splitPassword(url)).toEqual(parts);
});
