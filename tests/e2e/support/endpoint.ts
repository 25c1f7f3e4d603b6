import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A loopback API for one test. `statusOf` gives each request's status, "hang up", or nothing to leave it unanswered. */
export async function startEndpoint(statusOf = () => 200) {
  const received = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    received.push({ method, url, authorization: headers.authorization, body: await text(request) });
    const status = statusOf(received.at(-1), received.length);
    if (status === "hang up") request.socket.destroy();
    else if (status) response.writeHead(status).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** The requests since the last call. Several are in flight at once, so they are put in order of URL. */
    take: () => received.splice(0).toSorted((a, b) => a.url.localeCompare(b.url)),
  };
}
