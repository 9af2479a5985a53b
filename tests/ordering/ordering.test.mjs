import assert from "node:assert/strict";
import test from "node:test";
import { fileURLToPath } from "node:url";
import { WEFT, start } from "../support/weft.mjs";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

for (const io of ["uring", "epoll"]) {
  for (const [folder, count] of [["scopes", 27], ["web", 47]]) {
    test(`${folder} on ${io}`, async () => {
      const args = [here("check.mjs"), "--cases", here(folder), "--", WEFT, "run", "--io", io];
      assert.equal((await start(process.execPath, args).exited).stdout, `${count} passed, 0 failed\n`);
    });
  }
}
