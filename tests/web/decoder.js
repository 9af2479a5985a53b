// For decoder_test.c.
/* global note, encode, decode */
const buffer = new ArrayBuffer(8, { maxByteLength: 16 });
const cycle = { sparse: Object.assign([], { 3: 1, name: "€" }) };
cycle.map = new Map([[cycle, new Set([cycle])]]);
const samples = [
  cycle,
  [undefined, null, true, -1, 0.5, 10n ** 30n, "text", Object(1n), new Date(0), /a+/gu],
  [new Uint16Array(buffer, 2), new DataView(buffer, 1, 2), buffer],
  [new RangeError("m", { cause: 1 }), new DOMException("m", "AbortError")].map((error) => Object.assign(error, { stack: "s" })),
].map(encode);

// Whatever comes out must be sound enough to be cloned again.
function outcome(bytes) {
  let value;
  try {
    value = decode(bytes);
  } catch (error) {
    return error.name;
  }
  encode(value);
  return "value";
}

const report = (name, outcomes) => note(`${name}:${[...new Set(outcomes)].sort()}`);

report("whole", samples.map(outcome));
report("cut", samples.flatMap((bytes) => Array.from(bytes, (_, length) => outcome(bytes.slice(0, length)))));

const [open, one] = encode([0]);
report("deep", [outcome(Uint8Array.from({ length: 1e5 }, (_, i) => (i % 2 ? one : open)))]);

let seed = 1;
const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
report("changed", Array.from({ length: 40000 }, () => {
  const bytes = samples[random(samples.length)].slice();
  for (let left = 1 + random(3); left; left--) bytes[random(bytes.length)] = random(random(2) ? 25 : 256);
  return outcome(bytes) === "value" ? "value" : "error";
}));
