// For tests that run inside weft. They run one after another, and a failure makes weft exit 1.
const tests = [];

export function test(name, body) {
  tests.push({ name, body });
}

const show = (value) =>
  JSON.stringify(value, (_, each) => (typeof each === "bigint" || each === undefined ? String(each) : each));

function same(a, b) {
  if (Object.is(a, b)) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
  if (Object.prototype.toString.call(a) !== Object.prototype.toString.call(b)) return false;
  if (a instanceof ArrayBuffer) return same(new Uint8Array(a), new Uint8Array(b));
  if (a instanceof Map || a instanceof Set) return same([...a], [...b]);
  if (a instanceof Date || a instanceof RegExp) return String(a.valueOf()) === String(b.valueOf());
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => key in b && same(a[key], b[key]));
}

// `wanted` is an error's name, or a pattern for "name: message".
function checkError(error, wanted) {
  const text = `${error?.name}: ${error?.message}`;
  assert(wanted instanceof RegExp ? wanted.test(text) : error?.name === wanted, `got ${text}, expected ${wanted}`);
}

export function assert(holds, message = "assertion failed") {
  if (!holds) throw new Error(message);
}

assert.equal = (actual, expected) => {
  if (!same(actual, expected)) throw new Error(`got ${show(actual)}, expected ${show(expected)}`);
};

assert.match = (text, pattern) => assert(pattern.test(text), `${show(text)} does not match ${pattern}`);

assert.throws = (body, wanted) => {
  try {
    body();
  } catch (error) {
    return checkError(error, wanted);
  }
  throw new Error(`no throw, expected ${wanted}`);
};

assert.rejects = (promise, wanted) =>
  promise.then(() => assert(false, `no rejection, expected ${wanted}`), (error) => checkError(error, wanted));

export const sleep = (ms = 0) => new Promise((resolve) => setTimeout(resolve, ms));

setTimeout(async () => {
  let failed = 0;
  for (const { name, body } of tests) {
    try {
      await body();
    } catch (error) {
      failed++;
      console.log(`FAIL ${name}: ${error}\n${error?.stack ?? ""}`);
    }
  }
  console.log(`${tests.length - failed} passed, ${failed} failed`);
  if (failed) throw new Error("tests failed");
});
