// Tenants share a process, so no depth of nesting or length of chain may overflow the machine stack.
import assert from "node:assert/strict";
import test from "node:test";
import { run, tempDir } from "../support/weft.mjs";

const PRELUDE = `
  const N = 30000;
  const chain = (value, wrap) => { for (let i = 0; i < N; i++) value = wrap(value); return value; };
  const nest = (open, middle, close) => open.repeat(N) + middle + close.repeat(N);
  // With little stack left, even a recursion whose frames are small runs out.
  function nearTheLimit(body) {
    let levels = 0;
    (function descend() {
      try { descend(); } catch (error) { if (!(error instanceof RangeError)) throw error; }
      if (++levels === 20) try { body(); } catch {}
    })();
  }
`;

// Each makes something deep, and gives the function that walks it.
const cases = {
  "nested arrays in source": `() => eval(nest("[", "", "]"))`,
  "nested functions in source": `() => eval(nest("(function(){", "", "})"))`,
  "nested arrows in source": `() => eval(nest("a=>", "1", ""))`,
  "nested classes in source": `() => eval(nest("(class{m(){", "", "}})"))`,
  "nested blocks in source": `() => eval(nest("{", "", "}"))`,
  "nested patterns in source": `() => eval("var " + nest("[", "a", "]") + "=0")`,
  "nested templates in source": "() => eval(nest('`${', '1', '}`'))",
  "unary operators in source": `() => eval(nest("!", "1", "")) + eval(nest("new ", "a", ""))`,
  "nested groups in a pattern": `() => new RegExp(nest("(?:", "a", ")"))`,
  "nested classes in a pattern": `() => new RegExp(nest("[", "a", "]"), "v")`,
  "JSON.parse": `() => JSON.parse(nest("[", "", "]"), (key, value) => value)`,
  "JSON.stringify": `JSON.stringify.bind(JSON, chain([], (a) => [a]))`,
  "flat": `[].flat.bind(chain([], (a) => [a]), Infinity)`,
  "join": `[].join.bind(chain([], (a) => [a]))`,
  "calling bound functions": `chain(() => {}, bound)`,
  "instanceof bound functions": `((f) => () => ({}) instanceof f)(chain(class {}, bound))`,
  "the realm of bound functions": `Reflect.construct.bind(null, Object, [], chain(class {}, bound))`,
  "the realm of proxies": `((f) => () => Reflect.construct(Object, [], f))(
    new Proxy(chain(class {}, (f) => new Proxy(f, {})), { get() {} }))`,
  "calling proxies": `chain(() => {}, (f) => new Proxy(f, {}))`,
  "Array.isArray of proxies": `Array.isArray.bind(null, chain([], (a) => new Proxy(a, {})))`,
  "proxies as handlers": `Object.keys.bind(null, chain({}, (h) => new Proxy({}, h)))`,
  "call of call": `((f) => () => f.apply(f, Array(N).fill(f)))(Function.prototype.call)`,
  "iterator helpers": `((it) => () => it.next())(chain([1].values(), (it) => it.drop(0)))`,
  "closing iterator helpers": `((it) => () => it.return())(chain([1].values(), (it) => it.drop(0)))`,
  "delegating generators": `((it) => () => it.next())(chain([], function* (it) { yield* it; }))`,
  "ShadowRealm wrappers": `chain(() => {}, new ShadowRealm().evaluate("(f) => f"))`,
  "freeing a list": `dropping(chain(null, (next) => ({ next })))`,
  "freeing prototypes": `dropping(chain(null, Object.create))`,
  "freeing closures": `dropping(chain(null, (next) => () => next))`,
  "freeing awaits": `((box) => dropping((chain(box[0], async (p) => await p), box.pop())))([new Promise(() => {})])`,
  "freeing weakly chained objects": `(globalThis.map = new WeakMap(), dropping(chain({}, link(Object))))`,
  "freeing weakly chained symbols": `(globalThis.map = new WeakMap(), dropping(chain({}, link(Symbol))))`,
};

const HELPERS = `
  const bound = (f) => Object.defineProperty(f.bind(), "name", { value: "" });
  const dropping = (value) => () => { value = undefined; };
  const link = (make) => (next) => { const key = make(); map.set(key, next); return key; };
`;

for (const [name, make] of Object.entries(cases)) {
  test(`${name}: the process survives`, async (t) => {
    const script = `${PRELUDE}${HELPERS} const body = ${make}; nearTheLimit(body); try { body(); } catch {} console.log("done");`;
    const { code, signal, stdout, stderr } = await run(["run", `${tempDir(t, { "a.js": script })}/a.js`]);
    assert.deepEqual({ code, signal, stdout, stderr }, { code: 0, signal: null, stdout: "done\n", stderr: "" });
  });
}

for (const [name, line] of [["imports", "import"], ["re-exports", "export * from"], ["named re-exports", "export { a } from"]]) {
  test(`a long chain of ${name} loads or throws`, async (t) => {
    const files = { "1000.js": "export const a = 1;", "a.js": `await import("./0.js").catch(() => {}); console.log("done");` };
    for (let i = 0; i < 1000; i++) files[`${i}.js`] = `${line} "./${i + 1}.js";`;
    const { code, stdout } = await run(["run", `${tempDir(t, files)}/a.js`]);
    assert.deepEqual({ code, stdout }, { code: 0, stdout: "done\n" });
  });
}
