import { assert, test } from "../harness.js";

const bytes = (hex) => Uint8Array.fromHex(hex);
const decode = (label, hex, options) => new TextDecoder(label, options).decode(bytes(hex));

const SAMPLES = [
  ["utf-8", "61c3a9e29895f09f8c8d", "aé☕🌍"],
  ["utf-16le", "61003cd80ddf", "a🌍"],
  ["utf-16be", "0061d83cdf0d", "a🌍"],
  ["latin1", "80e9", "€é"],
  ["koi8-r", "cdc9d2", "мир"],
  ["shift_jis", "93fa967bb1", "日本ｱ"],
  ["euc-jp", "c6fccbdc", "日本"],
  ["iso-2022-jp", "1b2442467c4b5c1b284261", "日本a"],
  ["euc-kr", "c7d1b1db", "한글"],
  ["big5", "a4a4a4e5", "中文"],
  ["gb18030", "d6d0cec490308130", "中文\u{10000}"],
];

test("each family of encodings decodes, wherever its input is cut", () => {
  for (const [label, hex, text] of SAMPLES) {
    const decoder = new TextDecoder(label, { fatal: true });
    for (let cut = 0; cut <= hex.length; cut += 2) {
      assert.equal(decoder.decode(bytes(hex.slice(0, cut)), { stream: true }) + decoder.decode(bytes(hex.slice(cut))), text);
    }
  }
});

test("labels ignore case and spaces, and an unknown one is named", () => {
  assert.equal([" UTF8\n", "ASCII", "sjis"].map((label) => new TextDecoder(label).encoding), ["utf-8", "windows-1252", "shift_jis"]);
  assert.throws(() => new TextDecoder("utf-7"), /RangeError: .*utf-7/);
});

test("bad input becomes U+FFFD, or a TypeError if that is fatal", () => {
  const cases = [["utf-8", "61c0af", "a\ufffd\ufffd"], ["utf-8", "f09f8c", "\ufffd"], ["utf-16le", "3cd86100", "\ufffda"], ["shift_jis", "9322", '\ufffd"']];
  for (const [label, hex, text] of cases) {
    assert.equal(decode(label, hex), text);
    assert.throws(() => decode(label, hex, { fatal: true }), "TypeError");
  }
});

test("one byte order mark is dropped, unless ignoreBOM keeps it", () => {
  assert.equal(decode("utf-8", "efbbbfefbbbf61"), "\ufeffa");
  assert.equal(decode("utf-16be", "feff0061"), "a");
  assert.equal(decode("utf-8", "efbbbf61", { ignoreBOM: true }), "\ufeffa");
});

test("TextEncoder replaces lone surrogates, and never writes part of a character", () => {
  const encoder = new TextEncoder();
  assert.equal(encoder.encode("é\ud83c🌍").toHex(), "c3a9efbfbdf09f8c8d");
  const room = new Uint8Array(7);
  assert.equal(encoder.encodeInto("a🌍☕", room), { read: 3, written: 5 });
  assert.equal(room.toHex(), "61f09f8c8d0000");
});

test("text streams join characters that chunks cut", async () => {
  const through = (chunks, transform) => Array.fromAsync(ReadableStream.from(chunks).pipeThrough(transform));
  assert.equal(await through(["61f09f", "8c", "8de2"].map(bytes), new TextDecoderStream()), ["a", "🌍", "\ufffd"]);
  assert.equal(await through(["a\ud83c", "\udf0d", "\ud83c"], new TextEncoderStream()), ["61", "f09f8c8d", "efbfbd"].map(bytes));
});

test("atob forgives spaces and missing padding, and btoa takes only Latin-1", () => {
  assert.equal([btoa("caf\xe9"), atob(" Y2Fm\r\n6Q ")], ["Y2Fm6Q==", "café"]);
  assert.throws(() => btoa("☕"), "InvalidCharacterError");
  assert.throws(() => atob("Y"), "InvalidCharacterError");
});
