// Buffers and decoders, for basics.test.mjs.
import { Buffer, isAscii, isUtf8, transcode } from "node:buffer";
import { StringDecoder } from "node:string_decoder";
import { seeded } from "../js/corpus.mjs";
import { line, pick, textOf } from "./corpus.mjs";

const ENCODINGS = ["utf8", "latin1", "ascii", "hex", "base64", "base64url", "utf16le", "UTF-8", "ucs2", "binary"];
const CHARACTERS = [..."aZ09fF+/-_ é€😀\0\n", "\ud83d", "\ude00"];
const BYTES = [0, 0x41, 0x7f, 0x80, 0xa9, 0xbf, 0xc3, 0xd8, 0xdc, 0xe2, 0xed, 0xf0, 0x9f, 0xf4, 0xff];

const bytesOf = (random, most, from = BYTES) => Buffer.from(Array.from({ length: random(most) }, () => pick(random, from)));
const position = (random) => pick(random, [undefined, NaN, -1, -3, 1.5, "2", 100, Infinity, random(12), random(12), random(12)]);

export default {
  *"bytes become text"() {
    const random = seeded(1);
    for (let i = 0; i < 1000; i++) {
      const [bytes, encoding, start, end] = [bytesOf(random, 12), pick(random, ENCODINGS), position(random), position(random)];
      if (start === Infinity) continue;
      yield line([bytes, encoding, start, end], () => [bytes.toString(encoding, start, end), bytes.subarray(start, end), isUtf8(bytes), isAscii(bytes)]);
    }
  },

  *"text becomes bytes, and only whole characters are written"() {
    const random = seeded(2);
    for (let i = 0; i < 1000; i++) {
      const encoding = pick(random, ENCODINGS);
      const alphabet = encoding.startsWith("base64") ? [..."aZ09+/-_ \n*"] : CHARACTERS;
      const text = textOf(random, alphabet, 10) + (encoding.startsWith("base64") ? "==".slice(random(3)) : "");
      const [room, offset] = [Buffer.alloc(8), random(10)];
      yield line([text, encoding, offset], () => [Buffer.from(text, encoding), Buffer.byteLength(text, encoding), room.write(text, offset, encoding), room]);
    }
  },

  *"numbers are read and written, or refused"() {
    const random = seeded(3);
    const kinds = Object.keys(Buffer.prototype).filter((name) => name.startsWith("write") && name !== "write").sort();
    for (let i = 0; i < 1500; i++) {
      const [write, size, bytes] = [pick(random, kinds), 1 + random(6), Buffer.alloc(9)];
      const magnitude = 2 ** pick(random, [0, 3, 7, 8, 15, 16, 23, 24, 31, 32, 39, 40, 47, 48, 63, 64]);
      const whole = (BigInt(magnitude) - BigInt(random(2))) * (random(2) ? 1n : -1n);
      const value = write.includes("Big") ? whole : Number(whole) + (/Float|Double/.test(write) ? 0.1 : 0);
      const offset = pick(random, [0, 1, 1, 2, 7, 9, -1, 0.5]);
      yield line([write, value, offset, size], () => [bytes[write](value, offset, size), bytes, bytes[write.replace("write", "read")](offset, size)]);
    }
  },

  *"searches find the first and the last match"() {
    const random = seeded(4);
    for (let i = 0; i < 2000; i++) {
      const [bytes, from] = [bytesOf(random, 14, [97, 98]), position(random)];
      const wanted = pick(random, [bytesOf(random, 4, [97, 98]), textOf(random, ["a", "b"], 4), 97, 98 + 256]);
      if (typeof from !== "string") yield line([bytes, wanted, from], () => [bytes.indexOf(wanted, from), bytes.lastIndexOf(wanted, from)]);
    }
    const wide = Buffer.from("\u6100\u0062\u6261x\u6261", "utf16le");
    yield line("aligned", () => [wide.indexOf("\u6261", "utf16le"), wide.lastIndexOf("\u6261", 7, "utf16le")]);
  },

  *"copies, comparisons, fills and swaps keep to their ranges"() {
    const random = seeded(5);
    for (let i = 0; i < 400; i++) {
      const [a, b] = [bytesOf(random, 10), bytesOf(random, 10)];
      const [at, start, end] = [random(12), random(a.length + 1), random(12)];
      const filler = pick(random, ["é", "abc", 7, b, ""]);
      const calls = [
        () => a.compare(b, at, undefined, start, end), () => a.equals(b), () => Buffer.concat([a, b], end), () => [a.copy(b, at, start, end), b],
        () => [a.copy(a, at, start, end), a], () => a.fill(filler, start, end), () => a.swap16().swap32(), () => a.swap64(),
      ];
      for (const call of calls) yield line([a, b, at, start, end], call);
    }
  },

  *"a Buffer is made from whatever holds bytes"() {
    const memory = Uint8Array.of(1, 2, 3, 4).buffer;
    for (const args of [
      [[1, 256, -1, "3"]], [memory, 1], [memory, 1, 2], [memory, 5], [memory, 1, 4], [Uint16Array.of(258)], [new String("é")], [{ length: 2, 0: 9 }],
      [{ type: "Buffer", data: [1] }], [{ [Symbol.toPrimitive]: () => "6869" }, "hex"], [5], [null], [{}], ["a", "nope"], ["YQ==YQ==", "base64"],
    ]) yield line("from", () => Buffer.from(...args));
    yield line("copyBytesFrom", () => Buffer.copyBytesFrom(Uint16Array.of(1, 2, 3), 1, 1));
    for (const to of ["ascii", "latin1", "utf16le", "hex"]) yield line(to, () => transcode(Buffer.from("aé€"), "utf8", to));
  },

  *"a decoder never splits a character"() {
    const random = seeded(6);
    for (let i = 0; i < 1000; i++) {
      const encoding = pick(random, ENCODINGS);
      const pieces = Array.from({ length: 4 }, () => bytesOf(random, 5));
      const decoder = new StringDecoder(encoding);
      yield line([encoding, pieces], () => {
        const texts = [...pieces.map((piece) => decoder.write(piece)), decoder.end()];
        return /16|2/.test(encoding) ? texts.join("") : texts;
      });
    }
  },
};
