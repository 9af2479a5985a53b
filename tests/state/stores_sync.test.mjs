// What a kill cannot show, as the kernel keeps what was written: that it is on disk before the answer.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { tempDir } from "../support/weft.mjs";
import { STORES, eachStore, serveStores, tenants } from "./stores.mjs";

const CALLS = "write,writev,pwrite64,pwritev,pwritev2,fsync,fdatasync,openat,mkdir,mkdirat,renameat,renameat2,linkat,unlinkat,sendto,sendmsg";

// Gives each call that succeeded, with the lines on which it began and ended.
function parse(lines) {
  const [calls, unfinished] = [[], new Map()];
  lines.forEach((line, number) => {
    const [, thread, resumed, text] = /^(\d+) +(<\.\.\. \w+ resumed>)?(.*)/.exec(line) ?? [];
    const call = resumed ? unfinished.get(thread) : { began: number, text: "" };
    if (!thread || !call) return;
    call.text += text.replace(/ <unfinished \.\.\.>$/, "");
    if (text.endsWith("<unfinished ...>")) unfinished.set(thread, call);
    else if (/\) += \d+(<.*>)?$/.test(call.text)) calls.push({ ...call, ended: number, name: /^\w+/.exec(call.text)[0] });
  });
  for (const call of calls) {
    call.file = /^\w+\(\d+<([^>]*)>/.exec(call.text)?.[1];
    if (!/write|send/.test(call.name)) call.paths = [...call.text.matchAll(/(?:<([^>]*)>, )?"([^"]*)"/g)].map(([, at = "", name]) => path.resolve(at, name));
  }
  return calls;
}

// Runs `action` on a server that has yet to make its data folder. On epoll each send is a system call.
async function traced(t, names, action) {
  const top = fs.realpathSync(tempDir(t)), [trace, data] = [`${top}/trace`, `${top}/data`];
  const launcher = ["strace", "-D", "-f", "-y", "-s", "4200", "-o", trace, "-e", `trace=${CALLS}`, "-e", "signal=none"];
  const server = await serveStores(t, tempDir(t, tenants(names)), data, ["--io", "epoll"], { launcher });
  await action(server);
  await server.crash();
  // strace writes of a call before it lets that go ahead, so all answers are there.
  const lines = fs.readFileSync(trace, "latin1").split("\n");
  const answerTo = (target) => ({ began: lines.findIndex((line) => line.includes(`done ${target}`)) });
  return { calls: parse(lines), data, answerTo };
}

const isSynced = (calls, file, change, answer) =>
  calls.some((call) => call.name.endsWith("sync") && call.file === file && call.began > change.ended && call.ended < answer.began);

// What a power failure at the moment of `answer` could undo.
function notOnDisk(calls, data, answer) {
  const [contents, entries] = [new Map(), new Map()];
  for (const call of calls.filter(({ ended }) => ended < answer.began)) {
    const [from, to] = call.paths ?? [];
    // The mark in a database's header only says what is on disk already.
    if (call.name.includes("write") && !/\.sqlite>, ".*", 12, 72\)/.test(call.text)) contents.set(call.file, call);
    if (call.name.startsWith("mkdir") || (call.name === "openat" && call.text.includes("O_CREAT"))) entries.set(from, call);
    if (/^(rename|link)/.test(call.name)) {
      entries.set(to, call);
      if (contents.has(from) && !isSynced(calls, from, contents.get(from), call)) contents.set(to, contents.get(from));
    }
    if (/^(rename|unlink)/.test(call.name)) [contents, entries].forEach((changes) => changes.delete(from));
  }
  // So does R2's stamp, which may be behind or missing.
  const matters = (file) => file?.startsWith(data) && file !== `${data}/lock` && !file.endsWith("/r2.stamp");
  return [
    ...[...contents].filter(([file, call]) => matters(file) && !isSynced(calls, file, call, answer)).map(([file]) => `what is in ${file}`),
    ...[...entries].filter(([file, call]) => matters(file) && !isSynced(calls, path.dirname(file), call, answer)).map(([file]) => `the name of ${file}`),
  ];
}

const writesOf = (calls, data, text) => calls.filter((call) => call.name.includes("write") && call.file?.startsWith(data) && call.text.includes(text));

test("all that a change has written, and the name of each new file and folder, is synced before its answer", async (t) => {
  const CHANGES = ["put/1/1/100", "put/1/2/100", "put/2/3/200000", "remove/1"];
  const { calls, data, answerTo } = await traced(t, STORES, async (server) => {
    for (const store of STORES) {
      for (const change of CHANGES) assert.equal(await server.change(store, `/${store}/${change}`), "done");
    }
  });
  for (const store of STORES) {
    let last = { began: 0 };
    for (const change of CHANGES) {
      const answer = answerTo(`/${store}/${change}`), [verb, ...record] = change.split("/");
      const written = writesOf(calls, `${data}/tenants/${store}/`, verb === "put" ? `<${store} ${record.join(" ")}>` : "");
      assert.ok(written.some(({ began, ended }) => began > last.began && ended < answer.began), `${store} wrote nothing for ${change}`);
      assert.deepEqual([store, change, notOnDisk(calls, data, answer)], [store, change, []]);
      last = answer;
    }
  }
});

test("a write that shares a sync is not answered for one that began before it", async (t) => {
  const [WRITERS, VERSIONS] = [[1, 2, 3, 4], [1, 2, 3, 4]];
  const slotOf = (store, writer) => 10 * STORES.indexOf(store) + writer;
  const { calls, data, answerTo } = await traced(t, ["app"], (server) => eachStore((store) => Promise.all(WRITERS.map(async (writer) => {
    for (const version of VERSIONS) await server.writes("app", store, slotOf(store, writer), version);
  }))));
  for (const store of STORES) {
    for (const [slot, version] of WRITERS.flatMap((writer) => VERSIONS.map((each) => [slotOf(store, writer), each]))) {
      const [first] = writesOf(calls, data, `<app ${slot} ${version} 100>`), target = `/${store}/put/${slot}/${version}/100`;
      assert.ok(first && isSynced(calls, first.file, first, answerTo(target)), `${target} was answered before a sync of ${first?.file}`);
    }
  }
});
