// node:crypto's slow work is charged to its tenant, and holds up no other.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { handler, host, says } from "../host/support.mjs";
import { eventually } from "../support/weft.mjs";

const tenant = (body) => handler(`${body}; return new Response("done");`, 'import crypto from "node:crypto";');

test("work that passes a limit ends with a kill, whether or not the script is waiting in a call", async (t) => {
  const spinners = {
    prime: "crypto.generatePrimeSync(4096, { safe: true })",
    rsa: 'await new Promise((resolve) => crypto.generateKeyPair("rsa", { modulusLength: 16384 }, resolve))',
    pbkdf2: 'crypto.pbkdf2Sync("", "", 4e6, 8, "sha512")',
    cipher: 'crypto.createCipheriv("des-ede3-cfb8", new Uint8Array(24), new Uint8Array(8)).update(new Uint8Array(8e6))',
  };
  const hoarders = {
    scrypt: 'crypto.scryptSync("", "", 8, { N: 65536, maxmem: 2 ** 30 })',
  };
  const files = Object.entries({ ...spinners, ...hoarders }).map(([name, body]) => [`${name}.js`, tenant(body)]);
  const server = await host(t, { ...Object.fromEntries(files), "other.js": says("here") }, ["--cpu-ms", "200", "--memory-mb", "32"], { threads: 1 });
  for (const name of Object.keys({ ...spinners, ...hoarders })) {
    assert.deepEqual([name, ...(await Promise.all([server.get(name), server.get("other")]))], [name, "503 Service Unavailable", "200 here"]);
    await server.logged(new RegExp(`${name}.*${name in spinners ? "CPU" : "memory"}`));
  }
  // Work that went on after its kill would still be charged.
  const charged = () => server.metric("cpu_seconds_total");
  await eventually(async () => (await charged()) === (await sleep(200).then(charged)), "the work stopped");
  assert.ok((await charged()) < 4);
});
