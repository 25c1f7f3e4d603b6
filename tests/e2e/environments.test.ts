import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { labelled } from "./support/designer";
import { startEndpoint } from "./support/endpoint";
import { launch } from "./support/launch";

const TABS = '//*[@aria-label="Settings of the pipeline"]';

test("each environment has its own parameters and secrets, which are set, replaced and removed", async () => {
  const endpoint = await startEndpoint();
  const designer = await launch({
    pipeline: {
      params: { depot: "north" },
      connections: { api: { type: "http", base_url: endpoint.url, auth: { type: "bearer", token: "${secret:KEY}" } } },
      environments: { Acceptance: { connections: { api: { type: "sandbox" } } } },
      steps: [
        { id: "one", type: "inline", records: [{ n: 1 }] },
        { id: "send", type: "write_http", connection: "api", upsert: { method: "PUT", url: "/${depot}" } },
      ],
    },
  });
  const standings = () => expect.poll(() => designer.texts(".secret-standing .badge"));
  const store = async (verb, environment, value) => {
    await designer.click(labelled(`${verb} KEY for ${environment}`));
    await designer.keys(value, Key.ENTER);
    await designer.find(labelled(`Replace KEY for ${environment}`));
  };
  await designer.look("connections");
  await designer.choose("Environment", "Test");
  await designer.press("Environments", TABS);
  await designer.press("Change parameter depot here", '//*[@aria-label="Changes for Test"]');
  await designer.type("depot in Test", "south");
  await designer.look("environments");
  await designer.press("Parameters", TABS);
  await designer.sees(".inspector", "In Test it is south");
  await designer.look("parameters");

  await designer.press("Secrets", TABS);
  await designer.sees(".inspector", "held in memory until this window closes");
  await standings().toEqual(["Not set", "Not set", "Not needed", "Not set"]);
  await store("Set", "Development", "dev-key");
  await store("Set", "Test", "old-key");
  await store("Replace", "Test", "new-key");
  await standings().toEqual(["In memory", "In memory", "Not needed", "Not set"]);
  await designer.look("secrets");
  await designer.run();
  expect(endpoint.take()).toMatchObject([{ url: "/south", authorization: "Bearer new-key" }]);
  expect(JSON.stringify(await designer.saved())).not.toContain("-key");

  await designer.click(labelled("Remove KEY from Test"));
  await designer.press("Remove", "//dialog");
  await standings().toEqual(["In memory", "Not set", "Not needed", "Not set"]);
  await designer.run("Run not started");
  await designer.sees(".problem-row", "KEY");
  await designer.choose("Environment", "Development");
  await designer.run();
  expect(endpoint.take()).toMatchObject([{ url: "/north", authorization: "Bearer dev-key" }]);
});
