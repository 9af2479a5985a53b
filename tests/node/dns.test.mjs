// node:dns against a name server of the test's own, in namespaces with no other network.
import assert from "node:assert/strict";
import dgram from "node:dgram";
import { once } from "node:events";
import fs from "node:fs";
import { test } from "node:test";
import { isolate } from "../host/isolated.mjs";
import { handler, host } from "../host/support.mjs";
import { run, start, tempDir } from "../support/weft.mjs";

const skip = isolate(import.meta.url);

const counted = (text) => [text.length, ...Buffer.from(text)];
const name = (text) => [...text.split(".").flatMap(counted), 0];
const u16 = (number) => [number >> 8, number & 255];

// Each name's records, by the number of their type.
const ZONE = {
  "all.test": {
    1: [[10, 0, 0, 1], [10, 0, 0, 2]],
    2: [name("ns1.test"), name("ns2.test")],
    6: [[...name("ns1.test"), ...name("root.test"), ...[1, 2, 3, 4, 5].flatMap((number) => [0, 0, 0, number])]],
    15: [[...u16(10), ...name("mx.test")]],
    16: [[...counted("one"), ...counted("two")], counted("three")],
    28: [[0xfd, ...Array(14).fill(0), 1]],
    33: [[...u16(1), ...u16(2), ...u16(27017), ...name("db.test")]],
    35: [[...u16(1), ...u16(2), ...counted("s"), ...counted("SIP"), ...counted(""), ...name("sip.test")]],
    257: [[0, ...counted("issue"), ...Buffer.from("ca.test")]],
  },
  "alias.test": { 5: [name("all.test")] },
  "1.0.0.10.in-addr.arpa": { 12: [name("all.test")] },
};

function replyTo(query) {
  const labels = [];
  let at = 12;
  for (; query[at]; at += query[at] + 1) labels.push(query.toString("latin1", at + 1, at + 1 + query[at]));
  const known = ZONE[labels.join(".").toLowerCase()], type = query.readUInt16BE(at + 1), records = known?.[type] ?? [];
  const answers = records.flatMap((data) => [0xc0, 12, ...u16(type), 0, 1, 0, 0, 0, 200, ...u16(data.length), ...data]);
  return Buffer.from([query[0], query[1], 0x81, known ? 0x80 : 0x83, 0, 1, 0, records.length, 0, 0, 0, 0, ...query.subarray(12, at + 5), ...answers]);
}

const QUESTIONS = `import dns from "node:dns";
import { promisify } from "node:util";
const { promises } = dns, settled = (promise) => promise.catch(({ code, syscall, hostname }) => ({ code, syscall, hostname }));
const resolver = new promises.Resolver(), cancelled = resolver.resolve4("all.test");
resolver.cancel();
const answers = await Promise.all([
  cancelled,
  ...["A", "AAAA", "NS", "SOA", "MX", "TXT", "SRV", "NAPTR", "CAA", "CNAME"].map((type) => promises.resolve("all.test", type)),
  promises.resolve4("all.test", { ttl: true }), promises.resolveCname("alias.test"), promises.resolveMx("missing.test"),
  promises.reverse("10.0.0.1"), promises.resolvePtr("1.0.0.10.in-addr.arpa"), promises.reverse("nonsense"),
  promises.lookup("listed.test"), promises.lookup("listed.test", { all: true }), promises.lookup("::1"), promises.lookup("missing.test"),
  promisify(dns.lookup)("all.test", 6), promisify(dns.resolveTxt)("all.test"),
  new Promise((resolve) => dns.lookup("listed.test", (...args) => resolve(args))),
  new Promise((resolve) => new dns.Resolver().resolveSrv("all.test", (...args) => resolve(args))),
].map(settled));
// Later versions of Node add each record's type.
console.log(JSON.stringify(answers, (key, value) => (key === "type" ? undefined : value)));`;

test("node:dns", { skip }, async (t) => {
  const socket = dgram.createSocket("udp4").on("message", (query, from) => socket.send(replyTo(query), from.port, from.address));
  t.after(() => socket.close());
  await once(socket.bind(53, "127.0.1.1"), "listening");
  fs.writeFileSync("/etc/resolv.conf", "nameserver 127.0.1.1\n");
  fs.writeFileSync("/etc/hosts", "10.0.0.9 listed.test\n");

  await t.test("every type of record, and every failure, is as Node has it", async () => {
    const file = `${tempDir(t, { "ask.mjs": QUESTIONS })}/ask.mjs`;
    const [ours, nodes] = await Promise.all([run(["run", file]), start(process.execPath, [file]).exited]);
    assert.deepEqual([ours.stderr, JSON.parse(ours.stdout)], ["", JSON.parse(nodes.stdout)]);
  });

  await t.test("a function learns only the addresses that it may reach, and cannot choose a server", async () => {
    const app = handler(`return Response.json(await Promise.all([
      dns.lookup("all.test", { all: true }), dns.resolve4("all.test"), dns.reverse("10.0.0.1"), dns.resolvePtr("1.0.0.10.in-addr.arpa"),
      (async () => dns.setServers(["127.0.1.1"]))(),
    ].map((promise) => promise.catch(({ code }) => code))));`, 'import dns from "node:dns/promises";');
    const server = await host(t, { "barred.js": app, "let.js": app, "weft.ini": "[let]\nallow-net = 10.0.0.1:5432" }, [], { threads: 1 });
    const answers = async (tenant) => JSON.parse((await server.request(tenant)).body), refused = "ERR_DNS_SET_SERVERS_FAILED";
    assert.deepEqual(await answers("barred"), ["EACCES", "ENODATA", "EACCES", "EACCES", refused]);
    assert.deepEqual(await answers("let"), [[{ address: "10.0.0.1", family: 4 }], ["10.0.0.1"], ["all.test"], ["all.test"], refused]);
  });
});
