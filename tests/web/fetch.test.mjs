// fetch() under `weft run`, against servers on loopback.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import path from "node:path";
import { test } from "node:test";
import { upstream } from "../support/upstream.mjs";
import { ROOT, eventually, listen, run, serve, start, tempDir } from "../support/weft.mjs";

test("every case in fetch_client.js passes", async (t) => {
  const origins = [await listen(t, upstream()), await listen(t, upstream())].map((port) => `http://127.0.0.1:${port}`);
  const { code, stdout, stderr } = await run(["run", path.join(ROOT, "tests/web/fetch_client.js"), ...origins]);
  assert.match(stdout + stderr, /^[1-9]\d* passed, 0 failed\n$/);
  assert.equal(code, 0);
});

test("only --browser-fetch drops the headers that a browser forbids", async (t) => {
  const dir = tempDir(t, { "a.js": `
    const headers = { accept: "a/b", cookie: "c", "sec-x": "s", "set-cookie": "d", "x-method-override": "get, trace", "x-own": "o" };
    const request = new Request("http://a/", { headers }).clone();
    request.headers.append("Origin", "o");
    const opaque = new Request("http://a/", { headers, mode: "no-cors" });
    opaque.headers.append("accept", "x".repeat(125));
    for (const each of [request, opaque, Response.json(1, { headers })]) console.log([...each.headers.keys()].join(" "));
    console.log(opaque.headers.get("accept").length);
    try { new Request("http://a/", { method: "PUT", body: new ReadableStream() }); } catch (error) { console.log(error.message); }` });
  const lines = async (...flags) => (await run(["run", ...flags, `${dir}/a.js`])).stdout.trim().split("\n");
  assert.deepEqual(await lines(), [
    "accept cookie origin sec-x set-cookie x-method-override x-own",
    "accept cookie sec-x set-cookie x-method-override x-own",
    "accept content-type cookie sec-x set-cookie x-method-override x-own",
    "130",
  ]);
  assert.deepEqual(await lines("--browser-fetch"), [
    "accept x-own",
    "accept",
    "accept content-type cookie sec-x x-method-override x-own",
    "3",
    'a body that is a stream needs duplex: "half"',
  ]);
});

async function freePort() {
  const server = net.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

const accepts = (port) =>
  new Promise((resolve) => {
    const socket = net.connect(port, "127.0.0.1", () => resolve(socket.destroy())).on("error", () => resolve(false));
  });

// Returns the URL of an nginx server for each kind of certificate, and their authority's file.
async function nginx(t) {
  const certs = tempDir(t);
  execFileSync(path.join(ROOT, "tests/support/make-certs"), [certs], { stdio: "ignore" });
  const ports = {};
  for (const name of ["good", "expired", "self-signed", "wrong-name"]) ports[name] = await freePort();
  const servers = Object.entries(ports).map(([name, port]) => `server {
    listen 127.0.0.1:${port} ssl; ssl_certificate ${certs}/${name}.pem; ssl_certificate_key ${certs}/key.pem;
    root .; gzip on; gzip_types *; location = /moved { return 302 /big; }
  }`);
  const temp = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path temp;`);
  const dir = tempDir(t, {
    big: "0123456789".repeat(200000),
    "nginx.conf": `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
      http { access_log off; ${temp.join(" ")} ${servers.join("\n")} }`,
  });
  const server = start("nginx", ["-p", dir, "-c", "nginx.conf", "-e", "stderr"], { env: { PATH: `${process.env.PATH}:/usr/sbin` } });
  t.after(() => (server.child.kill(), server.exited));
  await eventually(() => (assert.equal(server.child.exitCode, null, server.output.stderr), accepts(ports["wrong-name"])));
  const urls = Object.fromEntries(Object.entries(ports).map(([name, port]) => [name, `https://localhost:${port}/moved`]));
  return { urls, env: { WEFT_CA_FILE: path.join(certs, "ca.pem") } };
}

const DESCRIBE = `const describe = (url) => fetch(url, { headers: { "accept-encoding": "gzip" } }).then(
  async (r) => [r.status, r.redirected, r.headers.get("content-encoding"), (await r.text()).length].join(" "),
  (error) => error.name + " " + error.cause.code + " " + error.cause.message);`;

test("HTTPS to nginx works with a trusted certificate, and no other", async (t) => {
  const { urls, env } = await nginx(t);
  const dir = tempDir(t, {
    "run.js": `${DESCRIBE} for (const url of ${JSON.stringify(Object.values(urls))}) console.log(await describe(url));`,
    "serve.js": `${DESCRIBE} export default { fetch: async () => new Response(await describe("${urls.good}")) };`,
  });
  const [good, expired, selfSigned, wrongName] = (await run(["run", `${dir}/run.js`], { env })).stdout.split("\n");
  assert.equal(good, "200 true gzip 2000000");
  assert.match(expired, /^TypeError EKEYREJECTED .*expired/);
  assert.match(selfSigned, /^TypeError EKEYREJECTED .*self.signed/);
  assert.match(wrongName, /^TypeError EKEYREJECTED .*mismatch/);
  assert.match((await run(["run", `${dir}/run.js`])).stdout, /^TypeError EKEYREJECTED .*issuer/);

  const { origin } = await serve(t, [`${dir}/serve.js`, "--allow-net", "127.0.0.1"], { env });
  assert.equal(await (await fetch(origin)).text(), good);
});

test("a WEFT_CA_FILE that cannot be read stops the program, by name", async (t) => {
  const dir = tempDir(t, { "a.js": "export default { fetch() {} };" });
  for (const command of [["run"], ["serve", "--listen", "127.0.0.1:0"]]) {
    const { code, stderr } = await run([...command, `${dir}/a.js`], { env: { WEFT_CA_FILE: `${dir}/none.pem` } });
    assert.match(stderr, /^weft: WEFT_CA_FILE: .*none\.pem/);
    assert.equal(code, 1);
  }
});
