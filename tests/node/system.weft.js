// Node's streams, zlib, timers, fs and the smaller modules, as a program sees them.
import { AsyncLocalStorage } from "node:async_hooks";
import { Buffer } from "node:buffer";
import { Console } from "node:console";
import { once } from "node:events";
import fs from "node:fs";
import { builtinModules, createRequire, isBuiltin } from "node:module";
import process from "node:process";
import readline from "node:readline";
import { addAbortSignal, Duplex, duplexPair, isDisturbed, PassThrough, Readable, Writable } from "node:stream";
import { buffer, json, text } from "node:stream/consumers";
import { finished, pipeline } from "node:stream/promises";
import timers from "node:timers";
import { setInterval as every, setTimeout as wait } from "node:timers/promises";
import { promisify } from "node:util";
import zlib from "node:zlib";
import { assert, sleep, test } from "../harness.js";

const { constants } = zlib;
const PROSE = Buffer.from(Array.from({ length: 20000 }, (_, i) => `${(i * i) % 977} `).join(""));
const piecesOf = (bytes, size) => Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) => bytes.subarray(i * size, (i + 1) * size));

test("ticks, immediates and timeouts come in that order, each in its context", async () => {
  const storage = new AsyncLocalStorage(), seen = [];
  const note = (name) => seen.push(`${name} ${storage.getStore()}`);
  // The first rounds may spend the timeout's millisecond on compiling.
  for (let round = 0; round < 6; round++) {
    seen.length = 0;
    storage.run(1, () => timers.setTimeout(note, 1, "timeout"));
    storage.run(2, () => timers.setImmediate(note, "immediate"));
    storage.run(3, () => process.nextTick(note, "tick"));
    await wait(3);
  }
  assert.equal(seen, ["tick 3", "immediate 2", "timeout 1"]);
});

test("a Timeout is its callback's `this`, can be refreshed after it fired, and keeps its number", async () => {
  const calls = [];
  const timer = timers.setTimeout(function () { calls.push(this === timer); }, 1), number = +timer;
  await wait(3);
  assert(timer._destroyed);
  timer.refresh();
  await wait(3);
  timer.refresh();
  timers.clearTimeout(number);
  await wait(3);
  assert.equal(calls, [true, true]);
});

test("promised timers give their value, and reject when they are aborted", async () => {
  assert.equal(await promisify(timers.setTimeout)(1, "value"), "value");
  const controller = new AbortController(), ticks = every(1, "tick", controller);
  assert.equal((await ticks.next()).value, "tick");
  const waiting = wait(60000, 0, controller);
  controller.abort();
  await assert.rejects(waiting, "AbortError");
  await assert.rejects(Array.fromAsync(ticks), "AbortError");
});

test("a stream that goes to the Web is read only as fast as it is taken, and a cancellation destroys it", async () => {
  let reads = 0;
  const source = new Readable({ highWaterMark: 10, read() { reads++; this.push("0123456789"); } });
  const reader = Readable.toWeb(source).getReader();
  await reader.read();
  await sleep();
  assert(reads < 6, `${reads} reads`);
  await reader.cancel(new Error("enough"));
  assert.equal([source.destroyed, source.errored.message], [true, "enough"]);
});

test("data and errors cross the Web adapters both ways", async () => {
  const there = Duplex.fromWeb(new CompressionStream("gzip"));
  const back = Readable.toWeb(Readable.from(piecesOf(PROSE, 7000)).pipe(there)).pipeThrough(Duplex.toWeb(zlib.createGunzip()));
  assert(PROSE.equals(await buffer(Readable.fromWeb(back))));

  await assert.rejects(text(Readable.fromWeb(new ReadableStream({ pull: (controller) => controller.error(new Error("read")) }))), /read/);
  await assert.rejects(pipeline(["x"], Writable.fromWeb(new WritableStream({ write: () => Promise.reject(new Error("write")) }))), /write/);
  const failing = new Writable({ write: (_chunk, _encoding, done) => done(new Error("node")) });
  await assert.rejects(new Response("x").body.pipeTo(Writable.toWeb(failing)), /node/);
  await assert.rejects(text(Readable.toWeb(new PassThrough().destroy())), "AbortError");
});

test("Node's helpers see into a Web stream without locking it", async () => {
  const { body } = new Response("[1]"), done = finished(body);
  assert(!isDisturbed(body));
  assert.equal(await json(body), [1]);
  await done;
  assert(isDisturbed(body));
  await assert.rejects(finished(addAbortSignal(AbortSignal.abort(), new WritableStream())), "AbortError");
});

test("each of a pair reads what the other writes, and a destroyed one calls its writes back", async () => {
  const [left, right] = duplexPair();
  left.end(new Uint16Array([0x6968]));
  right.end("ho");
  assert.equal(await Promise.all([text(right), text(left)]), ["hi", "ho"]);
  const [corked] = duplexPair();
  corked.cork();
  const called = new Promise((resolve) => corked.write("x", resolve));
  corked.destroy();
  assert.equal((await called).code, "ERR_STREAM_DESTROYED");
});

test("each coder's three forms undo one another, on the thread and off it", async () => {
  const dictionary = PROSE.subarray(0, 999);
  for (const [Pack, Unpack, options] of [
    ["Gzip", "Unzip", { level: 9 }], ["Deflate", "Inflate", { dictionary }], ["DeflateRaw", "InflateRaw", { dictionary, level: 0 }],
    ["BrotliCompress", "BrotliDecompress", { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }],
    ["BrotliCompress", "BrotliDecompress", { params: { [constants.BROTLI_PARAM_QUALITY]: 6 } }],
    ["ZstdCompress", "ZstdDecompress", {}], ["ZstdCompress", "ZstdDecompress", { dictionary }],
  ]) {
    const [pack, unpack] = [Pack, Unpack].map((name) => name[0].toLowerCase() + name.slice(1)), { params, ...shared } = options;
    const streamed = await buffer(Readable.from(piecesOf(PROSE, 30000)).pipe(zlib[Pack]({ ...options, chunkSize: 64 })));
    assert(PROSE.equals(await promisify(zlib[unpack])(streamed, shared)), Pack);
    const whole = zlib[`${pack}Sync`](PROSE, options);
    assert(PROSE.equals(await buffer(Readable.from(piecesOf(whole, 333)).pipe(zlib[`create${Unpack}`](shared)))), Unpack);
    assert.throws(() => zlib[`${unpack}Sync`](whole.subarray(0, -9), shared), /unexpected end of file/);
  }
});

test("a flush makes all so far decodable, and params() changes the level after it", async () => {
  for (const [pack, unpack] of [[zlib.Gzip(), zlib.Gunzip()], [zlib.BrotliCompress(), zlib.BrotliDecompress()], [zlib.ZstdCompress(), zlib.ZstdDecompress()]]) {
    pack.pipe(unpack);
    pack.write("so far");
    pack.flush();
    assert.equal(String(await once(unpack, "data")), "so far");
  }
  const deflate = zlib.createDeflate(), output = buffer(deflate);
  deflate.write("first ");
  deflate.params(0, 0, () => deflate.end("stored stored stored"));
  assert((await output).includes("stored stored stored"));
  assert.equal(String(zlib.inflateSync(await output)), "first stored stored stored");
});

test("output is bounded by maxOutputLength, and by a reader that does not read", async () => {
  const packed = zlib.gzipSync(Buffer.alloc(4 << 20));
  assert.throws(() => zlib.gunzipSync(packed, { maxOutputLength: 1000 }), /RangeError: .* larger than 1000 bytes/);
  const stream = zlib.createGunzip().end(packed);
  await sleep();
  assert.equal(stream.readableLength, stream.readableHighWaterMark);
  assert.equal((await buffer(stream)).length, 4 << 20);
});

test("zstd reads a series of frames, and no format from before its standard", () => {
  const frame = zlib.zstdCompressSync("ab");
  assert.equal(String(zlib.zstdDecompressSync(Buffer.concat([frame, frame]))), "abab");
  assert.throws(() => zlib.zstdDecompressSync(Buffer.from([0x27, ...frame.subarray(1)])), /Unknown frame descriptor/);
});

test("no real file is seen, and only /tmp can be written", () => {
  assert.equal(fs.readdirSync("/"), ["bundle", "tmp", "dev"]);
  assert.throws(() => fs.readFileSync(new URL(import.meta.url)), /ENOENT/);
  assert.throws(() => fs.writeFileSync("new.txt", ""), /EPERM: operation not permitted, open 'new.txt'/);
  assert.throws(() => fs.writeFileSync("/dev/full", "x"), /ENOSPC/);
  assert.throws(() => fs.writeSync(fs.openSync("/tmp/far", "w"), "x", 2 ** 40), /EFBIG/);
});

test("fs's callbacks, promises, streams and handles work on the same files", async () => {
  await fs.promises.mkdir("/tmp/a/b", { recursive: true });
  await pipeline(["one\r\n", "two\nthree"], fs.createWriteStream("/tmp/a/b/lines.txt"));
  await promisify(fs.cp)("/tmp/a", "/tmp/c", { recursive: true, filter: async () => true });
  process.chdir("/tmp");
  assert.equal(fs.globSync("*/**/*.txt"), ["a/b/lines.txt", "c/b/lines.txt"]);
  assert.equal(await text(fs.createReadStream("/tmp/c/b/lines.txt", { start: 5, end: 7 })), "two");
  const handle = await fs.promises.open("/tmp/c/b/lines.txt");
  assert.equal((await promisify(fs.read)(handle.fd, Buffer.alloc(3), 0, 3, 0)).bytesRead, 3);
  assert.equal(await Array.fromAsync(handle.readLines()), ["one", "two", "three"]);
  assert.equal((await Array.fromAsync(await fs.promises.opendir("/tmp/c"))).map((entry) => [entry.name, entry.isDirectory()]), [["b", true]]);
  await assert.rejects(promisify(fs.stat)("/tmp/none"), /ENOENT/);
  await assert.rejects(fs.promises.cp("/tmp/a", "/tmp/a/b/c", { recursive: true }), /subdirectory of self/);
});

test("readline joins a character and a line end that chunks have split", async () => {
  const input = Readable.from(piecesOf(Buffer.from("é\r\n\nlast"), 1));
  assert.equal(await Array.fromAsync(readline.createInterface({ input })), ["é", "", "last"]);
});

test("a Console writes to its own streams", () => {
  const out = [], own = new Console({ write: (line) => out.push(line) });
  own.group("%d things", 2);
  own.error({ a: 1 });
  assert.equal(out, ["2 things\n", "  { a: 1 }\n"]);
});

test("every built-in module loads, and is the same by import and by require", async () => {
  const require = createRequire(import.meta.url);
  for (const name of builtinModules) {
    assert(isBuiltin(name) && require(name) === (await import(name)).default, name);
    assert(require(name) === process.getBuiltinModule(name), name);
  }
  for (const name of ["fs", "fs/promises", "zlib", "stream/web", "os", "perf_hooks"]) {
    for (const [key, value] of Object.entries(await import(name))) assert(key === "default" || (value !== undefined && require(name)[key] === value), `${name}.${key}`);
  }
  assert.throws(() => require("child_process").spawn("ls"), /The child_process.spawn method is not implemented/);
  assert.equal(["native:process", "weft:node/errors.js", "test"].map(process.getBuiltinModule), [undefined, undefined, undefined]);
});
