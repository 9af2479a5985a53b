import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { BUILD, ROOT, SANITIZED, start, tempDir } from "../support/weft.mjs";

async function shell(command, options) {
  const { code, stdout, stderr } = await start("sh", ["-ec", command], options).exited;
  assert.equal(code, 0, `${command}\n${stdout}${stderr}`);
  return stdout;
}

const make = (words) => shell(`make O="${path.relative(ROOT, BUILD)}" ${words}`, { cwd: ROOT, env: { MAKEFLAGS: "" } });
const skip = SANITIZED && "a sanitizer build is not for installing";

test("an installed weft runs, and C programs build with pkg-config alone", { skip }, async (t) => {
  const cwd = tempDir(t, {
    "version.c": "#include <stdio.h>\n#include <weft/weft.h>\nint main(void) { return puts(weft_version()) < 0; }\n",
    "script.js": "console.log(new URL('HTTP://a/../b').href)",
  });
  await make(`install PREFIX="${cwd}/usr"`);
  const inPrefix = (command) => shell(command, { cwd, env: { PKG_CONFIG_PATH: `${cwd}/usr/lib/pkgconfig` } });
  const version = await inPrefix("pkg-config --modversion weft");

  assert.equal(await inPrefix("usr/bin/weft run script.js"), "http://a/b\n");
  assert.equal(await inPrefix("usr/bin/weft-load --version"), `weft-load ${version}`);
  assert.equal(await inPrefix("cc -Wall -Werror version.c $(pkg-config --cflags --libs weft); ./a.out"), version);
  assert.match(await inPrefix(`cc ${ROOT}/examples/c/workers.c $(pkg-config --cflags --libs weft); ./a.out`), /is done/);
  assert.match(await inPrefix(`cc ${ROOT}/examples/c/nested.c $(pkg-config --cflags --libs --static weft |
    sed s/-lweft/-l:libweft.a/); ./a.out`), /^6\. /m);
  assert.match(fs.readFileSync(`${cwd}/usr/share/man/man1/weft.1`, "utf8"), /\\-\\-cpu\\-ms/);

  const symbols = await inPrefix("nm -gj --defined-only usr/lib/libweft.a; nm -Dj --defined-only usr/lib/libweft.so");
  assert.deepEqual(symbols.split("\n").filter((name) => name && !name.startsWith("weft_")), []);
});

test("DESTDIR holds everything, and uninstall removes it", { skip }, async (t) => {
  const cwd = tempDir(t);
  await make(`install DESTDIR="${cwd}/a b" PREFIX=/opt/weft`);
  assert.match(fs.readFileSync(`${cwd}/a b/opt/weft/lib/pkgconfig/weft.pc`, "utf8"), /^prefix=\/opt\/weft$/m);
  await make(`uninstall DESTDIR="${cwd}/a b" PREFIX=/opt/weft`);
  assert.equal(await shell("find . ! -type d", { cwd }), "");
});
