// For decoder_test.c: values as data format 1 has them on disk. These bytes may never be changed.
/* global note, encodeStored, decodeStored */
const text = (ascii) => (2 * ascii.length).toString(16).padStart(2, "0") + hexOf(new TextEncoder().encode(ascii));
const hexOf = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
const bytesOf = (hex) => Uint8Array.from(hex.match(/\w\w/g) ?? [], (pair) => parseInt(pair, 16));

const VIEWS = [Uint8ClampedArray, Int8Array, Uint8Array, Int16Array, Uint16Array, Int32Array, Uint32Array, BigInt64Array, BigUint64Array, Float16Array, Float32Array, Float64Array, DataView];
const ERRORS = [Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const eight = () => Uint8Array.of(1, 2, 3, 4, 5, 6, 7, 8).buffer;
const withStack = (error) => Object.defineProperty(error, "stack", { value: "s", configurable: true, writable: true });
const cycle = {};
cycle.a = cycle;

const samples = [
  ["00", undefined],
  ["01", null],
  ["02", false],
  ["03", true],
  ["04 01", -1],
  ["04 d8 04", 300],
  ["05 00 00 00 00 00 00 f8 3f", 1.5],
  ["05 00 00 00 00 00 00 00 80", -0],
  [`06 ${text("-18446744073709551616")}`, -(2n ** 64n)],
  ["07 04 61 e9", "aé"],
  ["07 05 ac 20 00 d8", "€\ud800"],
  ["09 07 02 61 08 00 17", cycle],
  ["0a 04 07 02 33 04 02 07 02 6e 01 17", Object.assign([], { 3: 1, n: null })],
  ["0b 02 04 02 0b 00", [1, []]],
  ["0c 03", Object(true)],
  ["0c 07 02 61", Object("a")],
  ["0d 00 00 00 00 00 40 8f 40", new Date(1000)],
  ["0e 04 61 2b 02 67 75", /a+/gu],
  ["0f 00 02 01 ff", Uint8Array.of(1, 255).buffer],
  ["0f 05 01 00", new ArrayBuffer(1, { maxByteLength: 4 })],
  ["11 04 02 00 0f 09 04 00 00 00 00", new Uint16Array(new ArrayBuffer(4, { maxByteLength: 8 }), 2)],
  ...VIEWS.map((View, i) => [`11 ${hexOf([i])} 00 02 0f 00 08 01 02 03 04 05 06 07 08`, new View(eight(), 0, 1)]),
  ["12 04 02 03 17", new Map([[1, true]])],
  ["13 04 02 01 17", new Set([1, null])],
  ...ERRORS.map((Kind, i) => [`14 0${i} 07 ${text("message")} 07 02 6d 07 ${text("stack")} 07 02 73 07 ${text("cause")} 04 02 17`, withStack(new Kind("m", { cause: 1 }))]),
  [`15 ${text("AbortError")} 02 6d 07 ${text("stack")} 07 02 73 17`, withStack(new DOMException("m", "AbortError"))],
  ["16 04 42 6c 6f 62 02 68 69 03 61 2f 62", new Blob(["hi"], { type: "a/b" })],
  ["16 04 46 69 6c 65 02 68 69 00 01 6e 05", new File(["hi"], "n", { lastModified: 5 })],
];

// Writing what was read shows that nothing was lost on the way.
for (const [hex, value] of samples) {
  const bytes = bytesOf(`01 ${hex}`);
  const read = decodeStored(bytes);
  const isRight = Object(value) === value ? read.constructor === value.constructor : Object.is(read, value);
  if (!isRight || [value, read].some((each) => hexOf(encodeStored(each)) !== hexOf(bytes))) note(`wrong:${hex}`);
}
note(`samples:${samples.length}`);

// A hole that a getter made, a shared buffer, a replacement, and what is not of this format.
note(`hole:${Object.keys(decodeStored(bytesOf("01 0b 02 17 01")))}`);
for (const hex of ["01 10 00", "01 18 09 17", "", "00 00", "01", "02 00"]) {
  try {
    note(decodeStored(bytesOf(hex)));
  } catch (error) {
    note(error.message.replace("the serialized value is ", ""));
  }
}
