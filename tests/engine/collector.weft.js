// The collector frees every cycle that is garbage and nothing else.
import { gc } from "weft:debug";
import { runScript } from "weft:sandbox";
import { assert, sleep, test } from "../harness.js";

const range = (count, make) => Array.from({ length: count }, (_, i) => make(i));

function runWithin(memoryMb, source) {
  const { result, error } = runScript(source, { sandbox: true, memoryMb });
  return error ? `${error.name}: ${error.message}` : result;
}

test("a long chain is freed without a deep stack, whatever its links are", () => {
  const links = [(next) => ({ next }), (next) => [next], (next) => () => next, (next) => Object.create(next)];
  for (const link of links) {
    for (const isRing of [false, true]) {
      let first = {};
      let last = first;
      for (let i = 0; i < 20000; i++) last = link(last);
      if (isRing) first.last = last;
      first = last = null;
      gc();
    }
  }
});

function makeLevels(count) {
  const below = count > 1 ? makeLevels(count - 1) : [];
  const row = range(1000, (i) => ({ i, below: i === 999 ? below : null }));
  for (const each of row) each.cycle = [each, row];
  return row;
}

function countIntact(row) {
  const intact = row.filter((each, i) => each.i === i && each.cycle[0] === each && each.cycle[1] === row);
  return row.length && intact.length + countIntact(row[999].below);
}

test("what is held only through wide arrays survives, and goes when they do", async () => {
  let root = makeLevels(4);
  gc();
  assert.equal(countIntact(root), 4000);
  const ref = new WeakRef(root[999].below[999].below[500]);
  root = null;
  await sleep();
  gc();
  assert.equal(ref.deref(), undefined);
});

test("an object with more references than the collector's counter holds lives and dies exactly", async () => {
  for (const count of [61000, 65535, 65536, 65537, 131072]) {
    let hub = { spokes: [] };
    for (let i = 0; i < count; i++) hub.spokes.push(hub);
    const ref = new WeakRef(hub);
    gc();
    assert.equal(hub.spokes.length, count);
    let outside = Array(65536).fill(hub);
    hub = null;
    await sleep();
    gc();
    assert.equal(ref.deref().spokes[count - 1], outside[0]);
    outside = null;
    await sleep();
    gc();
    assert.equal(ref.deref(), undefined);
  }
});

test("a cycle is found through a value that has become an accessor", async () => {
  const make = () => {
    const object = { a: 1, b: 2 };
    return new WeakRef(Object.defineProperty(object, "b", { get: () => object }));
  };
  const ref = make();
  await sleep();
  gc();
  assert.equal(ref.deref(), undefined);
});

test("cycles of every kind are collected as they are made, so a loop stays small", () => {
  const cycles = {
    objects: "const a = {}; a.b = { a };",
    closures: "const f = () => f;",
    prototypes: "function C() {} C.prototype.own = new C();",
    accessors: "const a = { get b() { return a; } };",
    generators: "const g = (function* () { yield () => g; })(); g.next();",
    "weak maps": "const k = {}; kept.set(k, { k });",
    "symbols as weak keys": "const k = Symbol(), m = new WeakMap(); m.set(k, { k, m });",
    "large blocks": "const a = Array(100).fill(0); a[0] = a;",
  };
  for (const [name, cycle] of Object.entries(cycles)) {
    const source = `const kept = new WeakMap(); for (let i = 0; i < 20000; i++) { ${cycle} } "done"`;
    assert.equal([name, runWithin(1.5, source)], [name, "done"]);
  }
});

test("a WeakMap keeps the value of a symbol that is alive", () => {
  const key = Symbol();
  const map = new WeakMap();
  map.set(key, { map, items: [1, 2] });
  gc();
  assert.equal(map.get(key).items, [1, 2]);
});

test("cycles that lived long enough to grow old are collected too", () => {
  const source = `const ring = [];
    for (let i = 0; i < 60000; i++) { const a = { i }; a.self = [a]; ring[i % 3000] = a; }
    ring.every((a) => a.self[0] === a && a.i >= 57000)`;
  assert.equal(runWithin(2, source), true);
});

test("a parameter that is captured before its generator exists lives as long as what captured it", async () => {
  const sources = ["function*", "async function*"].flatMap((kind) => [
    `${kind} (held, keep) { keep(arguments); yield; }`,
    `${kind} (held, keep) { arguments; keep({ get 0() { return held; } }); yield; }`,
    `${kind} (held, keep, early = keep({ get 0() { return held; } })) { yield; }`,
  ]);
  let views = [];
  const refs = sources.map((source) => {
    const held = { source };
    held.generator = new Function(`return ${source}`)()(held, (view) => views.push(view));
    held.generator.next();
    return new WeakRef(held);
  });
  await sleep();
  gc();
  assert.equal(views.map((view) => view[0].source), sources);
  views = null;
  await sleep();
  gc();
  assert.equal(refs.filter((ref) => ref.deref()), []);
});

test("many weak holders of one key are freed, oldest first", () => {
  for (const key of [{}, Symbol()]) {
    const maps = Array.from({ length: 40000 }, (_, i) => new WeakMap().set(key, i));
    for (let i = 0; i < maps.length; i++) if (i % 10000) maps[i] = null;
    assert.equal(maps.filter(Boolean).map((map) => [map.get(key), map.delete(key), map.has(key)]),
      [0, 10000, 20000, 30000].map((i) => [i, true, false]));
  }
});
