// SSL_CERT_DIR, under the lockdown.
import assert from "node:assert/strict";
import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import { test } from "node:test";
import { ROOT, listen, tempDir } from "../support/weft.mjs";
import { handler, host, succeeds } from "./support.mjs";

test("SSL_CERT_DIR may be a list, and hold links that lead elsewhere", async (t) => {
  const certs = tempDir(t);
  await succeeds(path.join(ROOT, "tests/support/make-certs"), [certs]);
  const [key, cert, ca] = ["key.pem", "good.pem", "ca.pem"].map((name) => fs.readFileSync(path.join(certs, name)));
  const name = `${(await succeeds("openssl", ["x509", "-hash", "-noout", "-in", path.join(certs, "ca.pem")])).trim()}.0`;
  const port = await listen(t, https.createServer({ key, cert }, (_, response) => response.end("trusted")));
  const top = tempDir(t, { [`plain/${name}`]: ca, "empty/README": "", "linked/README": "", "elsewhere/ca.pem": ca });
  fs.symlinkSync("../elsewhere/ca.pem", path.join(top, "linked/ca.pem"));
  fs.symlinkSync("ca.pem", path.join(top, "linked", name));
  const app = { "app.js": handler(`return fetch("https://127.0.0.1:${port}/").catch(() => new Response("refused"));`) };
  const trusting = (list) => host(t, app, ["--allow-net", "127.0.0.1"], { cwd: top, env: { SSL_CERT_DIR: list } });

  assert.equal(await (await trusting(`${top}/empty`)).get("app"), "200 refused");
  assert.equal(await (await trusting(`${top}/empty:${top}/missing::${top}/plain:`)).get("app"), "200 trusted");
  const linked = await trusting("empty:linked");
  // As a package's upgrade does.
  fs.renameSync(path.join(certs, "ca.pem"), path.join(top, "elsewhere/ca.pem"));
  assert.equal(await linked.get("app"), "200 trusted");
});

test("an authority that is put in a folder later is trusted at once, by all the fetches that need it", async (t) => {
  const certs = tempDir(t);
  await succeeds(path.join(ROOT, "tests/support/make-certs"), [certs]);
  const [key, cert, ca] = ["key.pem", "good.pem", "ca.pem"].map((name) => fs.readFileSync(path.join(certs, name)));
  const hash = (await succeeds("openssl", ["x509", "-hash", "-noout", "-in", path.join(certs, "ca.pem")])).trim();
  let connections = 0;
  const upstream = https.createServer({ key, cert }, (_, response) => response.end("trusted"));
  const port = await listen(t, upstream.on("connection", () => connections++));
  const folder = tempDir(t, { "ca.pem": ca, [`${hash}.r0`]: ca, [`${hash}.0`]: "not yet a certificate" });
  const app = handler(`
    const get = () => fetch("https://127.0.0.1:${port}/").then((response) => response.text(), (error) => error.cause.code);
    return new Response((await Promise.all([get(), get(), get()])).join(" "));`);
  const server = await host(t, { "app.js": app }, ["--allow-net", "127.0.0.1"], { env: { SSL_CERT_DIR: folder } });

  assert.deepEqual([await server.get("app"), connections], ["200 EKEYREJECTED EKEYREJECTED EKEYREJECTED", 3]);
  fs.writeFileSync(path.join(folder, `${hash}.0`), ca);
  assert.equal(await server.get("app"), "200 trusted trusted trusted");
});
