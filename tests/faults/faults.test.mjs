// The fault suite, less the checks that bound a latency: `make bench B=faults` runs those too.
import assert from "node:assert/strict";
import path from "node:path";
import { describe, test } from "node:test";
import { ROOT, SANITIZED, WEFT, start } from "../support/weft.mjs";

const CHECK = path.join(ROOT, "tests/faults/check.mjs");
const TIMED = ["neighbour-latency", "slow-headers"];
const FLAGS = "--threads 1 --cpu-ms 200 --memory-mb 32 --wall-ms 2000 --header-timeout-ms 1000 --allow-net 127.0.0.1";
// These bound the resident size, which under a sanitizer is mostly its own.
const SIZED = SANITIZED ? /^memory-|^catch-memory|^slow-reader/ : /^$/;

const check = (name) =>
  start(process.execPath, [CHECK, "--only", name, "--", WEFT, "serve", "{dir}", "--listen", "127.0.0.1:{port}", ...FLAGS.split(" ")]).exited;

const names = /choose from: (.*)/.exec((await check("?")).stderr)[1].split(" ");

describe("faults", { concurrency: 2 }, () => {
  for (const name of names.filter((one) => !TIMED.includes(one) && !SIZED.test(one))) {
    test(name, async () => assert.equal((await check(name)).stdout, "1 passed, 0 failed\n"));
  }
});
