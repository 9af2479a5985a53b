// fetch-source, against stand-ins for curl and apt: the pinned version is gone, and Debian has a newer one.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { ROOT, start, tempDir } from "../support/weft.mjs";

const STAND_INS = {
  curl: "#!/bin/sh\nexit 22\n",
  "apt-get": `#!/bin/sh
    for last; do :; done
    case $* in
    indextargets*) echo "file:/mirror/ stable main" ;;
    *--download-only*) tar -czf "$last"_99.orig.tar.gz -T /dev/null ;;
    esac`,
};

async function fetchSource(t, name) {
  const dir = tempDir(t, STAND_INS);
  for (const program of Object.keys(STAND_INS)) fs.chmodSync(path.join(dir, program), 0o755);
  const output = path.join(dir, "source.tar.gz");
  const env = { PATH: `${dir}:${process.env.PATH}` };
  const { code, stderr } = await start(path.join(ROOT, "tools/scripts/fetch-source"), [name, output], { env }).exited;
  return { code, stderr, written: fs.existsSync(output) };
}

test("no other version stands in for the engine, and the error gives the way out", async (t) => {
  const { code, stderr, written } = await fetchSource(t, "quickjs");
  assert.deepEqual([code, written], [1, false]);
  assert.match(stderr, /^weft: cannot download quickjs-ng [\d.]+; .* make QUICKJS_ARCHIVE=FILE\n$/);
});

test("Debian's version stands in for ada, with a warning", async (t) => {
  const { code, stderr, written } = await fetchSource(t, "ada");
  assert.deepEqual([code, written], [0, true]);
  assert.match(stderr, /warning: ada-url [\d.]+ cannot be had; using ada-url_99/);
});
