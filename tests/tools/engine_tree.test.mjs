// engine-tree, between a series of patches and a git repository.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { ROOT, start, tempDir } from "../support/weft.mjs";

const patch = (name, from, to) => `${name}: Change ${from}\n\nUpstream: yes.\n\n--- a/a.c\n+++ b/a.c\n@@ -1 +1 @@\n-${from}\n+${to}\n`;
const SERIES = { "01-first.patch": patch("first", "one", "two"), "02-second.patch": patch("second", "two", "three") };

async function opened(t, series = SERIES) {
  const dir = tempDir(t, { "release/a.c": "one\n" }), patches = tempDir(t, series);
  const [tree, archive] = [path.join(dir, "the tree"), path.join(dir, "release.tar.gz")];
  execFileSync("tar", ["-czf", archive, "-C", dir, "release"]);
  const run = (...args) => start(path.join(ROOT, "tools/scripts/engine-tree"), args, { env: { PATCHES: patches } }).exited;
  return {
    tree,
    opening: await run("open", tree, archive),
    save: () => run("save", tree),
    git: (...args) => execFileSync("git", ["-C", tree, "-c", "user.name=t", "-c", "user.email=t@invalid", ...args], { encoding: "utf8" }),
    series: () => Object.fromEntries(fs.readdirSync(patches).map((name) => [name, fs.readFileSync(path.join(patches, name), "utf8")])),
  };
}

test("each patch becomes a commit, and each commit a patch again", async (t) => {
  const { tree, save, git, series } = await opened(t);
  assert.equal(git("log", "--format=%s"), "second: Change two\nfirst: Change one\nThe release\n");
  fs.writeFileSync(path.join(tree, "a.c"), "four\n");
  git("commit", "-qam", "third: Change three\n\nUpstream: yes.");
  assert.equal((await save()).code, 0);
  assert.deepEqual(series(), { ...SERIES, "03-third.patch": patch("third", "three", "four") });
});

test("what cannot be saved whole is refused by name, and the series stays", async (t) => {
  const { tree, save, git, series } = await opened(t);
  const refusal = async () => {
    const { code, stderr } = await save();
    assert.deepEqual([code, series()], [1, SERIES]);
    return stderr;
  };
  fs.writeFileSync(path.join(tree, "a.c"), "four\n");
  assert.match(await refusal(), /has changes that are in no commit/);
  git("commit", "-qam", "fixup! first: Change one");
  assert.match(await refusal(), /'fixup! first: Change one' must start with 'NAME: '/);
  git("commit", "--amend", "-qm", "third: Change three");
  assert.match(await refusal(), /'third: Change three' needs a line 'Upstream: /);
});

test("a patch that does not apply is named", async (t) => {
  const { opening } = await opened(t, { "01-first.patch": patch("first", "zero", "two") });
  assert.equal(opening.code, 1);
  assert.match(opening.stderr, /01-first\.patch does not apply/);
});

test("each patch of the engine has its name, and says whether upstream could take it", () => {
  const folder = path.join(ROOT, "core/engine/patches"), files = fs.readdirSync(folder);
  assert.notEqual(files.length, 0);
  for (const file of files) {
    const [head] = fs.readFileSync(path.join(folder, file), "utf8").split(/^--- /m);
    assert.match(head, new RegExp(`^${file.slice(3, -6)}: [^]*^Upstream: `, "m"), file);
  }
});
