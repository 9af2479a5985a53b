// A TLS handshake takes as long as its keys make it, so it is charged to its tenant and holds up no other.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createPrivateKey } from "node:crypto";
import fs from "node:fs";
import { test } from "node:test";
import tls from "node:tls";
import { handler, host } from "../host/support.mjs";
import { listen, tempDir } from "../support/weft.mjs";

test("a slow handshake leaves the serving thread, and is charged to its tenant", async (t) => {
  const cwd = tempDir(t);
  execFileSync("openssl", "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out cert".split(" "), { cwd, stdio: "ignore" });
  const [key, cert] = ["key", "cert"].map((name) => fs.readFileSync(`${cwd}/${name}`, "latin1"));
  // The same key, but with a factor and an exponent that make it slow to sign.
  const huge = Buffer.alloc(1200, 0xdb).toString("base64url"), jwk = { ...createPrivateKey(key).export({ format: "jwk" }), q: huge, dq: huge };
  const slowKey = createPrivateKey({ key: jwk, format: "jwk" }).export({ type: "pkcs8", format: "pem" });
  const port = await listen(t, tls.createServer({ key, cert, ca: cert, requestCert: true }, (socket) => socket.on("error", () => {}).end("in")));
  const app = handler(`
    const key = path === "/slow" ? ${JSON.stringify(slowKey)} : ${JSON.stringify(key)}, cert = ${JSON.stringify(cert)};
    const socket = tls.connect({ port: ${port}, host: "127.0.0.1", servername: "localhost", ca: cert, cert, key });
    return new Response(await new Promise((resolve, reject) => socket.on("data", resolve).on("error", reject)));`, 'import tls from "node:tls";');
  const server = await host(t, { "app.js": app }, ["--allow-net", "127.0.0.1", "--cpu-ms", "20000"], { threads: 1 });
  const tasks = `/proc/${server.pid}/task`;
  const backgroundTicks = () => fs.readdirSync(tasks).map((id) => fs.readFileSync(`${tasks}/${id}/stat`, "latin1"))
    .filter((stat) => stat.includes("(weft-work)")).reduce((sum, stat) => sum + Number(stat.split(") ")[1].split(" ")[11]), 0);
  const spent = async () => [server.cpuSeconds(), backgroundTicks() / 100, await server.metric("cpu_seconds_total")];

  assert.equal(await server.get("app"), "200 in");
  const before = await spent();
  assert.equal(await server.get("app", "/slow"), "200 in");
  const [all, background, charged] = (await spent()).map((seconds, index) => seconds - before[index]);
  assert.ok(background > all / 2 && charged > all / 2, `of ${all} s, ${background} were in the background and ${charged} were charged`);
});
