// Map and Set against a plain list, while their tables grow, shrink and close their holes.
import { assert, test } from "../harness.js";
import { seeded } from "../js/corpus.mjs";

test("iterators keep their places through every change", () => {
  for (let seed = 1; seed <= 12; seed++) {
    const pick = seeded(seed), map = new Map(), range = [6, 40, 300][seed % 3];
    // As in the standard, an entry keeps its place in the list for ever.
    const list = [], places = new Map(), cursors = [];
    for (let step = 0; step < 3000; step++) {
      const key = pick(range), place = places.get(key), shrinking = step % 1500 > 600;
      const choice = pick(10);
      if (choice < (shrinking ? 0 : 6)) {
        map.set(key, step);
        if (list[place]) list[place][1] = step;
        else places.set(key, list.push([key, step]) - 1);
      } else if (choice < 8) {
        assert.equal(map.delete(key), !!list[place]);
        if (list[place]) list[place] = null;
      } else if (!pick(400)) {
        map.clear();
        list.fill(null);
      } else {
        const slot = pick(4), cursor = (cursors[slot] ??= { iterator: map.entries(), at: 0 });
        while (list[cursor.at] === null) cursor.at++;
        const expected = list[cursor.at++];
        assert.equal(cursor.iterator.next().value, expected);
        if (!expected) cursors[slot] = null;
      }
    }
    assert.equal([[...map], map.size], [list.filter(Boolean), list.filter(Boolean).length]);
  }
});

test("keys are the same as SameValueZero says", () => {
  const long = "k".repeat(300), object = {};
  const pairs = [[0, -0], [NaN, 0 / 0], [1, 0.5 + 0.5], [2 ** 31, 2 ** 30 * 2], [5n, 2n ** 70n - (2n ** 70n - 5n)],
    [2n ** 70n, 4n ** 35n], [`${long}!`, [long, "!"].join("")], ["é", "€é".slice(1)], [object, object], [null, null],
    [undefined, undefined], [false, false], ["1", `${1}`], [1n, 1n]];
  const map = new Map(pairs.map(([key], i) => [key, i]));
  assert.equal(pairs.map(([, key]) => map.get(key)), pairs.map((_, i) => i));
  assert.equal([...new Set([-0])], [0]);
});

test("forEach visits what it adds, though the table moves", () => {
  const set = new Set([0]), seen = [];
  set.forEach((n) => {
    seen.push(n);
    set.delete(n);
    if (n < 100) set.add(n + 1);
  });
  assert.equal([seen.length, set.size], [101, 0]);
});

test("taking the oldest entry does not pass over those that have gone", () => {
  const cache = new Map();
  for (let i = 0; i < 200_000; i++) {
    cache.set(i, i);
    if (cache.size > 70_000) cache.delete(cache.keys().next().value);
  }
  assert.equal([cache.size, cache.keys().next().value], [70_000, 130_000]);
});

test("a map that holds its own iterators is collected", () => {
  for (let i = 0; i < 20_000; i++) {
    const map = new Map();
    map.set(map.keys(), map.values()).values().next();
  }
});

test("a cache with one pinned key evicts its oldest other key", () => {
  const size = 70000, cache = new Set(["pinned"]);
  let evicted = 0;
  for (let key = 0; key < 2 * size; key++) {
    cache.add(key);
    if (key < size) continue;
    const [, oldest] = cache;
    if (oldest === evicted && cache.delete(oldest)) evicted++;
  }
  assert.equal([evicted, cache.size], [size, size + 1]);
});

test("many idle iterators keep their places through many compactions and clearings", () => {
  const count = 30000, set = new Set(["first", "second"]);
  const iterators = Array.from({ length: count }, () => set.values());
  const steps = () => [...new Set(iterators.map((iterator) => iterator.next().value))];
  assert.equal(steps(), ["first"]);
  for (let key = 0; key < 3 * count; key++) set.add(key).delete(key);
  assert.equal(steps(), ["second"]);
  for (let key = 0; key < count; key++) set.add(key).clear();
  set.add("new");
  assert.equal([steps(), steps()], [["new"], [undefined]]);
});
