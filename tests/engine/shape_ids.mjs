// Native code and the caches stay right when shapes are collected, and when the table of ids is full.
import { gc } from "weft:debug";
import { jitStats } from "weft:process";
import { assert, sleep, test } from "../harness.js";
import { fresh, hot, repeat } from "./native_support.mjs";

// Making a method of Object.prototype takes back the ids of its heirs, so none is left to be made.
Object.getOwnPropertyDescriptors(Object.prototype);

// for-in asks for an id, and is given one now and then. A chain needs one for each link.
function withId(object, tries) {
  // eslint-disable-next-line no-unused-vars
  while (tries--) for (const _ in object) break;
  return object;
}

function chain() {
  let link = null;
  for (let i = 0; i < 30; i++) link = Object.create(link);
  return withId(link, 100);
}

const chains = (count) => Array.from({ length: count }, chain);

// The table's other limit is the size of the shapes that it holds. These are about 1 KiB each.
function wideObjects(count) {
  const base = Object.fromEntries(Array.from({ length: 70 }, (_, i) => [`base${i}`, i]));
  return Array.from({ length: count }, (_, i) => withId({ ...base, [`own${i}`]: i }, 200));
}

const MAKERS = [
  "() => { const o = { a$: 1 }; o.b$ = 2; o.c$ = 3; return o; }",
  "(create, proto) => { const o = create(proto); o.a$ = 1; o.b$ = 2; o.c$ = o.inherited; return o; }",
  "(create) => { const o = create(null); o.a$ = 1; o.b$ = 2; o.c$ = 3; return o; }",
];

// Between two calls no object has any of the shapes that these pass through.
function warmMakers(tag) {
  const args = [Object.create, { inherited: 3 }];
  const makers = MAKERS.map((source) => hot(fresh(source.replaceAll("$", tag)), args).bind(null, ...args));
  for (const make of makers) repeat(make, [], 2000);
  // Whether each leaves native code. The calls are made by C, so that no other script's exits are counted.
  return () => makers.map((make) => {
    const [before, made, after] = [jitStats, make, jitStats].map(Function.prototype.call, Function.prototype.call);
    assert.equal(Object.entries(made), [[`a${tag}`, 1], [`b${tag}`, 2], [`c${tag}`, 3]]);
    return after.exits.shape > before.exits.shape;
  });
}

const NONE = MAKERS.map(() => false), ALL = MAKERS.map(() => true);

test("the shapes that native code uses keep their ids through full collections", () => {
  const whichLeave = warmMakers("Collected");
  for (let i = 0; i < 3; i++) {
    gc();
    assert.equal(whichLeave(), NONE);
  }
});

test("native code keeps no prototype alive, and goes on without it", async () => {
  const extend = fresh("(o) => { o.x = 1; o.y = o.x + o.z; return o.y; }");
  const use = (z) => {
    const proto = { z };
    proto.instance = Object.create(proto);
    assert.equal(repeat(extend, () => [Object.create(proto)], 2000), z + 1);
    return new WeakRef(proto);
  };
  for (let z = 0; z < 4; z++) {
    const ref = use(z);
    await sleep();
    gc();
    assert.equal(ref.deref(), undefined);
  }
});

test("a full table first lets go of the shapes that only it holds", () => {
  // They leave too little room for what follows, and make the heap too large for a full collection to be due.
  const kept = [chains(330), new ArrayBuffer(32 << 20)];
  const whichLeave = warmMakers("Spared");
  gc();
  for (let i = 0; i < 400; i++) chain();
  assert.equal([whichLeave(), kept.length], [NONE, 2]);
});

for (const [limit, fill] of [["count", () => chains(640)], ["size", () => wideObjects(2600)]]) {
  test(`past the table's ${limit} all ids are taken back, and native code learns new ones`, () => {
    const whichLeave = warmMakers(limit);
    fill();
    gc();
    assert.equal(whichLeave(), ALL);
    for (let i = 0; i < 1000; i++) whichLeave();
    gc();
    assert.equal(whichLeave(), NONE);
  });
}

test("ids may be taken back between two stores of one native call", () => {
  const extend = hot(fresh("(o, between) => { o.first = 1; between.call(); o.second = o.first + 1; return o; }"),
    () => [{}, Object]);
  assert.equal(extend({}, () => (chains(640), gc())), { first: 1, second: 2 });
});
