// Arrays and comparators, for sort.test.mjs. Each line has a digest of every comparison, in order.
import { attempt, seeded } from "./corpus.mjs";

const mix = (digest, number) => (Math.imul(digest, 16777619) ^ number) >>> 0;

// Stretches that rise, fall or stand still, and overlap by more or less, lead to every kind of merge.
function stretches(random, length) {
  const [longest, spread] = [1 + random(400), 1 + random(3000)];
  const keys = [];
  while (keys.length < length) {
    const step = random(7) - 3;
    for (let left = 1 + random(longest), key = random(spread); left--; key += step * random(3)) keys.push(key);
  }
  return keys.slice(0, length);
}

const shapes = [
  stretches,
  stretches,
  (random, length) => Array.from({ length }, () => random(10000)),
  (random, length) => Array.from({ length }, () => random(4)),
  (random, length) => Array.from({ length }, (_, i) => (random(50) ? i : random(length))),
];

const comparators = [
  (a, b) => a - b,
  (a, b) => (a < b ? -1 : 0),
  (a, b) => (a < b ? -1 : 1),
  (a, b) => (a <= b ? -1 : 1),
  (a, b) => a > b,
  (a) => (a % 7 ? 0 : -1),
  () => -1,
  (a, b) => (a % 5 ? String((a - b) / 8) : NaN),
  (a, b, random) => random(3) - 1,
  (a, b, random) => (random(40) ? a - b : b - a),
];

// `sort` is given the indices of the keys, and a comparator of those.
function* trials(seed, lengths, sort) {
  const random = seeded(seed);
  for (const length of lengths) {
    for (const [kind, compare] of comparators.entries()) {
      const keys = shapes[random(shapes.length)](random, length);
      let calls = 0;
      const sorted = sort([...keys.keys()], (a, b) => ((calls = mix(mix(calls, a), b)), compare(keys[a], keys[b], random)));
      yield `length ${length}, comparator ${kind}: calls ${calls}, order ${sorted.reduce(mix, 0)}`;
    }
  }
}

const upTo = (count, step = 1) => Array.from({ length: count }, (_, i) => i * step);
const shown = (array) => `${array.length} ${Object.entries(array).map(([index, value]) => `${index}:${value}`)}`;

// Node 18 has no toSorted().
const toSorted = (array, compare) => (array.toSorted ? array.toSorted(compare) : array.slice().sort(compare));

export default {
  "short arrays": () => trials(1, upTo(135), (array, compare) => array.sort(compare)),
  "long arrays": () => trials(2, [...upTo(20, 131), 1024, 9000], (array, compare) => array.sort(compare)),
  toSorted: () => trials(3, upTo(12, 37), toSorted),
  "array-likes": () => trials(4, upTo(8, 29), (array, compare) => Array.from([].sort.call({ ...array, length: array.length }, compare))),

  *"typed arrays"() {
    yield* trials(5, [...upTo(40), 1000], (array, compare) => Uint16Array.from(array).sort(compare));
    yield* trials(6, upTo(8, 9), (array, compare) => toSorted(Float64Array.from(array), compare));
    yield* trials(7, upTo(8, 9), (array, compare) =>
      Array.from(BigInt64Array.from(array, BigInt).sort((a, b) => compare(Number(a), Number(b))), Number));
  },

  *"holes and undefined go last, and are never compared"() {
    const random = seeded(8);
    for (const length of upTo(40, 5)) {
      const array = Array(length);
      for (let i = 0; i < length; i++) if (random(5)) array[i] = random(6) ? random(200) : undefined;
      yield shown(array.slice().sort());
      yield shown(array.sort((a, b) => (a.valueOf() < b.valueOf() ? -1 : 0)));
    }
  },

  *"a comparator that throws is not called again, and nothing has moved"() {
    const random = seeded(9);
    for (const length of upTo(30, 11)) {
      for (const make of [Array, Int32Array]) {
        const array = make.from(stretches(random, length));
        let left = 1 + random(1 + 2 * length);
        const compare = (a, b) => (--left ? a - b : a.no.such);
        yield `${attempt(() => array.sort(compare).length)} ${left} ${array}`;
      }
    }
  },

  *"what a comparator does to the array is overwritten"() {
    const changes = [(array) => array.fill(7), (array) => array.reverse(), (array) => array.sort()];
    const resizes = [(array) => (array.length = 0), (array) => array.length < 99 && array.push(1), (array) => delete array[0]];
    for (const keys of [[1, 2, 3], [1, 5, 3, 4, 2, 6], stretches(seeded(10), 70)]) {
      for (const [make, list] of [[Array, [...changes, ...resizes]], [Int16Array, changes]]) {
        for (const change of list) {
          const array = make.from(keys);
          yield shown(array.sort((a, b) => (change(array), a - b)));
        }
      }
    }
  },

  *"a frozen array cannot be sorted, even if it is in order"() {
    for (const array of [[], [1, 2], [2, 1]]) yield String(attempt(() => Object.freeze(array).sort()));
  },
};
