import { expect, test } from "vitest";
import { partsOf, urlOf } from "./databaseUrl";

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
