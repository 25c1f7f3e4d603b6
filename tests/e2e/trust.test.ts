import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Key } from "selenium-webdriver";
import { expect, test } from "vitest";
import { labelled, node } from "./support/designer";
import { startEndpoint } from "./support/endpoint";
import { launch } from "./support/launch";

const asking = (url) => ({
  version: 1,
  params: { shop: url },
  environments: {
    Production: {
      params: { shop: "https://shop.example.com" },
      connections: {
        shop: {
          proxy: "http://proxy.example.com:3128",
          auth: {
            type: "oauth2",
            token_url: "https://id.example.com/t",
            client_id: "c",
            client_secret: "${secret:SHOP}",
          },
        },
      },
    },
  },
  connections: { shop: { type: "http", base_url: "${shop}", auth: { type: "bearer", token: "written-out" } } },
  steps: [
    { id: "own", type: "inline", records: [{ n: 1 }] },
    { id: "get", type: "read_http", connection: "shop", url: "/parts" },
  ],
});

test("someone else's pipeline connects only after a yes, and asks again for a new host", async () => {
  const [api, other] = [await startEndpoint(), await startEndpoint()];
  const designer = await launch({ pipeline: asking(api.url), agree: false });
  await designer.sees(node("get"), "Not allowed");
  await designer.sees(node("own"), "Ready");
  await designer.click(`${node("get")} .step-status`);
  for (const shown of [api.url, "https://shop.example.com", "https://id.example.com", "proxy.example.com:3128", "SHOP"])
    await designer.sees("dialog", shown);
  await designer.look("hosts");
  await designer.press("Not now");
  await designer.run("Run not started");
  expect(api.take()).toEqual([]);

  await designer.press("Review hosts");
  await designer.press("Allow");
  await expect.poll(() => api.take().length).toBeGreaterThan(0);

  writeFileSync(join(designer.home, "test.pipeline.json"), JSON.stringify(asking(other.url)));
  await designer.press("Review hosts");
  await designer.sees(".reach:has(.badge)", other.url);
  await designer.press("Not now");

  await designer.select("get");
  await designer.shortcut("c");
  await designer.sees(".canvas-remark", "Copied 1 step");
  await designer.click(labelled("New"));
  await designer.find(".welcome");
  await designer.shortcut("v");
  await designer.sees(node("get"), "Not allowed");
  expect(other.take()).toEqual([]);

  await designer.chord(Key.CONTROL, Key.SHIFT, "a");
  await designer.sees("dialog", "SHOP_TOKEN");
});
