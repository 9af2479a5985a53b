import { gc } from "weft:debug";
import { runScript } from "weft:sandbox";
import { assert, test } from "../harness.js";

test("a shadow realm has globals of its own, and no timers or network", () => {
  const realm = new ShadowRealm();
  realm.evaluate("globalThis.mine = Array.prototype.mine = 1");
  assert.equal([globalThis.mine, [].mine, realm.evaluate("mine")], [undefined, undefined, 1]);
  assert.equal(realm.evaluate("[typeof setTimeout, typeof fetch, typeof URL].join()"), "undefined,undefined,function");
});

test("functions cross in both directions, and objects in neither", () => {
  const realm = new ShadowRealm();
  const twice = realm.evaluate("(function twice(f, x) { return f(f(x)); })");
  assert.equal([twice((x) => x + 1, 1), twice.name, twice.length], [3, "twice", 2]);
  assert.throws(() => twice({}), /^TypeError: ShadowRealm: only primitives and functions/);
  assert.throws(() => realm.evaluate("[]"), /^TypeError: ShadowRealm: only primitives and functions/);
});

test("an error becomes the caller's TypeError with its message, and no getter runs", () => {
  const realm = new ShadowRealm();
  assert.throws(() => realm.evaluate("throw new RangeError('far')"), /^TypeError: ShadowRealm: the script threw: far$/);
  assert.throws(() => realm.evaluate("throw { get message() { globalThis.ran = true; } }"), /threw$/);
  assert.throws(() => realm.evaluate("1 +"), "SyntaxError");
  assert.equal(realm.evaluate("globalThis.ran"), undefined);
});

test("importValue evaluates a module again, relative to the calling file", async () => {
  const realm = new ShadowRealm();
  assert.equal([(await import("./counter.js")).next(), (await realm.importValue("./counter.js", "next"))()], [1, 1]);
  await assert.rejects(realm.importValue("./counter.js", "last"), /^TypeError: .*no such export: last$/);
  await assert.rejects(realm.importValue("./missing.js", "a"), /^TypeError: .*cannot load .*missing\.js/);
});

test("a function outlives its ShadowRealm object", () => {
  const next = new ShadowRealm().evaluate("let n = 0; () => new Map([[0, ++n]]).get(0)");
  gc();
  assert.equal([next(), next()], [1, 2]);
});

test("a nested run captures its shadow realm's output, and its time limit stops it there", () => {
  const { stdout, error } = runScript(`
    try { new ShadowRealm().evaluate("console.log('in'); for (;;);"); } catch { console.log("caught"); }
  `, { timeoutMs: 200 });
  assert.equal(stdout, "in\n");
  assert.match(error.message, /time/);
});
