// The fault suite, less the checks that bound a latency: `make bench B=faults` runs those too.
import assert from "node:assert/strict";
import path from "node:path";
import { describe, test } from "node:test";
import { ROOT, SANITIZED, WEFT, run, start, threadCount } from "../support/weft.mjs";

const CHECK = path.join(ROOT, "tests/faults/check.mjs");
const TIMED = ["neighbour-latency", "slow-headers"];
const FLAGS = `--threads ${threadCount()} --cpu-ms 200 --memory-mb 32 --wall-ms 2000 --header-timeout-ms 1000 --allow-net 127.0.0.1`;
// These bound the resident size, which under a sanitizer is mostly its own.
const SIZED = SANITIZED ? /^memory-|^catch-memory|^slow-reader/ : /^$/;

// A port is free from its choice until the server listens, so checks that run together get a range each.
const ranges = ["23000-23249", "23250-23499", "23500-23749", "23750-23999"];

function check(name, io) {
  const ports = ranges.pop();
  return start(process.execPath, [CHECK, "--only", name, "--", WEFT, "serve", "{dir}", "--listen", "127.0.0.1:{port}", "--io", io, ...FLAGS.split(" ")],
    { env: { FAULTS_PATIENCE: "10", FAULTS_PORTS: ports } }).exited.finally(() => ranges.push(ports));
}

const names = /choose from: (.*)/.exec((await check("?", "epoll")).stderr)[1].split(" ");
const uring = await run(["check", "--io", "uring", path.join(ROOT, "examples/hello.js")]);
const noUring = /cannot start the event loops on io_uring/.test(uring.stderr);

// They mostly wait, so several run at once.
describe("faults", { concurrency: ranges.length }, () => {
  for (const name of names.filter((one) => !TIMED.includes(one) && !SIZED.test(one))) {
    for (const io of ["uring", "epoll"]) {
      test(`${name} on ${io}`, { skip: io === "uring" && noUring && "io_uring is refused here" }, async () =>
        assert.equal((await check(name, io)).stdout, "1 passed, 0 failed\n"));
    }
  }
});
