// The check of core/'s structure, on small trees that each break one rule.
import assert from "node:assert/strict";
import path from "node:path";
import test from "node:test";
import { ROOT, start, tempDir } from "../support/weft.mjs";

const JOB = "/* Stands in for a part of weft. */\n";
const defines = (name) => `int ${name}(void) { return 0; }\n`;
const calls = (name, attribute = "") => `int ${name}(void) ${attribute};\nstatic __attribute__((used)) int call_${name}(void) { return ${name}(); }\n`;

// Compiles the .c files of a tree, in which `files` get an opening comment and `bare` do not. Gives the faults.
async function check(t, files, bare = {}) {
  const opened = Object.entries({ "core/lib/base.c": "", ...files }).map(([name, text]) => [name, JOB + text]);
  const tree = { ...Object.fromEntries(opened), ...bare };
  const cwd = tempDir(t, tree);
  const sources = Object.keys(tree).filter((name) => name.endsWith(".c"));
  const objects = sources.map((name) => name.replace(/c$/, "o"));
  for (const [i, source] of sources.entries()) {
    const { code, stderr } = await start("cc", ["-Icore", "-Icore/include", "-Ilibraries", "-c", source, "-o", objects[i]], { cwd }).exited;
    assert.equal(code, 0, stderr);
  }
  const { code, stdout, stderr } = await start(process.execPath, [path.join(ROOT, "tools/lint/check-layers.mjs"), ".", ...objects], { cwd }).exited;
  assert.deepEqual([code, stdout], [stderr ? 1 : 0, ""]);
  return stderr.split("\n").slice(0, -1);
}

test("a layer may use its own and lower ones, the C library, and a linker section that upper ones fill", async (t) => {
  assert.deepEqual(await check(t, {
    "core/include/weft/buf.h": "struct weft_buf { int len; };\n",
    "core/lib/buf.c": `#include <weft/buf.h>\n${defines("low")}${calls("getpid")}extern int __start_entries[];\nint *first = __start_entries;\n`,
    "core/js/realm.c": `/*\n#include "web/url/url.h"\nstruct weft_buf {\n*/\nstruct local { int a; };\n${calls("low")}${defines("JS_Call")}`,
    "core/web/url/url.h": "struct weft_buf;\n",
    "core/web/url/url.c": `#include "url.h"\nstruct local { int b; };\nint entry __attribute__((section("entries")));\n${calls("JS_Call")}`,
    "core/host/config/ini.c": defines("parse"),
    "core/host/host.c": `#include "web/url/url.h"\n${calls("parse")}`,
  }), []);
});

test("an include or an import from above is refused, however it is spelled", async (t) => {
  assert.deepEqual(await check(t, {
    "libraries/quickjs.h": "",
    "core/include/weft/thread.h": "",
    "core/include/weft/io.h": "#include <weft/thread.h>\n",
    "core/host/host.h": "",
    "core/host/front/route.h": '#include "host/host.h"\n',
    "core/host/run/tenant.c": '# include "../front/route.h"\n',
    "core/net/pipe.c": "#include <quickjs.h>\n",
    "core/web/a.js": 'import { b } from "../workers/b.js";\n',
    "core/workers/b.js": 'import "../web/a.js";\n',
  }), [
    "core/host/front/route.h: host/host.h belongs to host, which is above host/front",
    "core/host/run/tenant.c: ../front/route.h belongs to host/front, which is above host/run",
    "core/include/weft/io.h: weft/thread.h belongs to sched, which is above io",
    "core/net/pipe.c: quickjs.h belongs to engine, which is above net",
    "core/web/a.js: ../workers/b.js belongs to workers, which is above web",
  ]);
});

test("a symbol from above is refused, also a weak one, a default that it replaces, or a program's", async (t) => {
  assert.deepEqual(await check(t, {
    "core/js/plain.c": calls("upper"),
    "core/js/weak.c": calls("upper", "__attribute__((weak))"),
    "core/js/default.c": `__attribute__((weak)) ${defines("upper")}`,
    "third-party/engine.c": calls("upper"),
    "core/web/upper.c": defines("upper"),
    "core/host/host.c": calls("hook"),
    "tools/weft/main.c": defines("hook"),
  }), [
    ...["core/js/plain.o", "core/js/weak.o", "core/js/default.o", "third-party/engine.o"].map((object) => `${object}: upper belongs to web, which is above js`),
    "core/host/host.o: hook belongs to the programs, which is above host",
  ]);
});

test("the host names no symbol of the engine, not even an inline one", async (t) => {
  assert.deepEqual(await check(t, {
    "core/host/run/call.c": calls("JS_Call"),
    "core/host/host.c": `static __attribute__((used)) ${defines("JS_IsException")}`,
    "core/workers/env.c": calls("JS_Call"),
  }), [
    "core/host/run/call.o: JS_Call is the engine's, and the host may not name it",
    "core/host/host.o: JS_IsException is the engine's, and the host may not name it",
  ]);
});

test("a folder, a public header or a file that is in no layer is refused", async (t) => {
  assert.deepEqual(await check(t, { "core/misc/a.c": "", "core/host/misc/Kbuild": "", "core/include/weft/new.h": "", "core/stray.c": "" }), [
    "core/misc/: this folder is in no layer; add it to LAYERS in tools/lint/check-layers.mjs",
    "core/host/misc/: this folder is in no layer; add it to LAYERS in tools/lint/check-layers.mjs",
    "core/include/weft/new.h: this header is in no layer; add it to PUBLIC_HEADERS in tools/lint/check-layers.mjs",
    "core/stray.c: this file is in no layer; move it to a folder",
  ]);
});

test("every file opens with a comment that has words in it", async (t) => {
  assert.deepEqual(await check(t, {}, {
    "core/lib/block.h": "/*\n * Has a job.\n */\n",
    "core/lib/empty.h": "/* */\n",
    "core/lib/late.c": `#include <stddef.h>\n${JOB}`,
    "core/web/line.js": "// Has a job.\n",
    "core/web/none.js": "export {};\n",
  }), ["core/lib/empty.h", "core/lib/late.c", "core/web/none.js"].map((file) => `${file}: open the file with a comment that says its job`));
});

test("a tag that a header defines is defined nowhere else", async (t) => {
  assert.deepEqual(await check(t, {
    "core/io/site.h": "struct site {\n\tint a;\n};\nenum wait { SOON };\n",
    "core/js/atomics.c": 'const char *all = "*/*";\nstatic struct wait { int a; } one; /* not the enum */\n',
    "core/net/site.h": "struct __attribute__((packed)) site { int b; };\n",
  }), [
    "core/net/site.h: the tag site is also defined in core/io/site.h; rename one of them",
    "core/js/atomics.c: the tag wait is also defined in core/io/site.h; rename one of them",
  ]);
});
