// The host when its descriptors run out.
import assert from "node:assert/strict";
import net from "node:net";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { listen } from "../support/weft.mjs";
import { handler, inParallel, keepAlive, message, says } from "./support.mjs";
import { wrappedHost } from "./wrapped.mjs";

const LIMITED = 'ulimit -n 128; exec "$@"';
const WARNING = /warn weft: out of file descriptors \(Too many open files\).*ulimit -n/g;

// More probes than the reserve has descriptors, at once and in all, and none of them hangs up.
async function probe(t, server) {
  const agent = keepAlive(t);
  await inParallel(90, 30, async (i) => {
    const { status, body } = await server.admin(["/healthz", "/readyz", "/metrics"][i % 3], agent);
    assert.equal(status, 200);
    assert.match(body, [/^ok/, /^ready/, /^weft_tenants 1$/m][i % 3]);
  });
}

for (const [name, args] of [["the default back end", []], ["epoll", ["--io", "epoll"]]]) {
  test(`on ${name}, the admin address answers while clients hold every descriptor, and they lose nothing`, async (t) => {
    const server = await wrappedHost(t, LIMITED, { "app.js": says("hello") }, ["--header-timeout-ms", "100000", ...args]);
    assert.equal(await server.get("app"), "200 hello");
    const clients = Array.from({ length: 200 }, () => net.connect(server.port, "127.0.0.1"));
    const answers = Promise.all(clients.map((client) => text(client).catch(({ code }) => code)));
    await server.logged(new RegExp(WARNING.source));
    await probe(t, server);
    assert.ok(server.log.match(WARNING).length < 4);
    for (const client of clients) client.write(message("app").replace("\r\n", "\r\nConnection: close\r\n"));
    assert.deepEqual(new Set((await answers).map((answer) => answer.split("\r\n\r\n").at(-1))), new Set(["hello"]));
    await server.stop();
  });
}

test("the admin address answers while a tenant's fetches take each descriptor that comes free", async (t) => {
  const silent = await listen(t, net.createServer());
  const app = handler(`for (const end = Date.now() + 20000; Date.now() < end; await sleep(0)) fetch("http://127.0.0.1:${silent}/").catch(() => {});`);
  const server = await wrappedHost(t, LIMITED, { "app.js": app }, ["--allow-net", "127.0.0.1", "--cpu-ms", "60000"]);
  server.open("app").on("error", () => {}).end();
  await server.logged(new RegExp(WARNING.source));
  await probe(t, server);
});
