import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { startEndpoint } from "./support/endpoint";
import { launch } from "./support/launch";

test("a new database says what is missing in the words of its form, and keeps a URL's password out of the file", async () => {
  const designer = await launch({ pipeline: { steps: [{ id: "read", type: "read_sql", connection: "" }] } });
  await designer.select("read");
  await designer.press("New database");
  await designer.sees(".inspector .notice", "No host is given");
  await designer.type("Port", "54x", Key.ENTER);
  await designer.look("new-database");
  expect((await designer.texts(".inspector .notice")).join()).not.toContain("URL");

  await designer.choose("Kind of database", "url");
  await designer.type("URL", "postgres://ines:hush@localhost/crm");
  const { database } = (await designer.saved()).connections;
  expect(database).toMatchObject({ url: "postgres://ines@localhost/crm", password: "${secret:DATABASE_PASSWORD}" });
  await designer.sees(".inspector", "The value for Development is held in memory");
});

test("a token that is typed into an environment's own connection is that environment's", async () => {
  const api = { type: "http", base_url: "http://localhost", auth: { type: "bearer", token: "${secret:KEY}" } };
  const designer = await launch({
    pipeline: {
      connections: { api },
      environments: { Production: { connections: { api } } },
      steps: [{ id: "one", type: "inline", records: [] }],
    },
  });
  await designer.press("Environments");
  await designer.press("Production");
  await designer.type("Token for Production", "live", Key.ENTER);
  await designer.sees(".inspector", "The value for Production is held in memory");
  await designer.press("Connections");
  await designer.sees(".inspector", "No value is stored for Development");
});

test("a new secret takes no name that has a value, and an environment can do without the usual sign-in", async () => {
  const endpoint = await startEndpoint();
  const api = { type: "http", base_url: endpoint.url };
  const designer = await launch({
    pipeline: {
      connections: {
        old: { ...api, auth: { type: "bearer", token: "${secret:API_TOKEN}" } },
        api: { ...api, auth: { type: "bearer", token: "" } },
      },
      environments: { Test: { connections: { api } } },
      steps: [
        { id: "one", type: "inline", records: [{ n: 1 }] },
        { id: "a", type: "write_http", connection: "old", upsert: { method: "PUT", url: "/a" } },
        { id: "b", type: "write_http", from: "one", connection: "api", upsert: { method: "PUT", url: "/b" } },
      ],
    },
  });
  for (const step of ["a", "b"]) {
    await designer.select(step);
    if ((await designer.count('[aria-label="Sign in with"]')) === 0) await designer.press("Address and sign-in");
    await designer.type("Token for Development", `token-${step}`, Key.ENTER);
    await designer.sees(".inspector", "held in memory");
  }
  await designer.run();
  expect(endpoint.take().map(({ authorization }) => authorization)).toEqual(["Bearer token-a", "Bearer token-b"]);

  await designer.choose("Environment", "Test");
  await designer.sees('select[aria-label="Sign in with"] option:checked', "As usual");
  await designer.choose("Sign in with", "$none");
  await designer.sees('.react-flow__node[data-id="b"]', "Ready");
  expect((await designer.saved()).environments.Test.connections.api.auth).toBeNull();
});
