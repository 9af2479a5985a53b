// Runs check.mjs on every app, under `weft serve`.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { NO_AUTHORITIES, ROOT, SANITIZED, WEFT, start, threadCount } from "../support/weft.mjs";

const APPS = path.join(ROOT, "tests/apps");
const SERVE = [WEFT, "serve", "{bundle}", "--listen", "127.0.0.1:{port}", "--env", "UPSTREAM={upstream}", "--allow-net", "127.0.0.1", "--threads", String(threadCount())];
// A sanitizer makes the engine many times slower; the plain build keeps the default limit.
if (SANITIZED) SERVE.push("--cpu-ms", "25000");

// The first check may have to install the apps' packages, for which npm needs the authorities.
let env = {};

for (const name of fs.readdirSync(APPS).filter((each) => fs.existsSync(path.join(APPS, each, "cases.json")))) {
  const { length } = JSON.parse(fs.readFileSync(path.join(APPS, name, "cases.json"), "utf8"));
  for (const io of ["uring", "epoll"]) {
    test(`${name} passes its ${length} cases on ${io}`, async () => {
      const args = [path.join(APPS, "check.mjs"), "--only", name, "--timeout-s", "30", "--", ...SERVE, "--io", io];
      const { code, stdout, stderr } = await start(process.execPath, args, { env }).exited;
      env = NO_AUTHORITIES;
      assert.equal(stdout, `${length} passed, 0 failed\n`, stdout + stderr);
      assert.equal(code, 0);
    });
  }
}
