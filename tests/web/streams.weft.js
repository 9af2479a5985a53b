import { assert, sleep, test } from "../harness.js";

const read = (stream) => Array.fromAsync(stream);

/** Counts up for ever, and notes in `log` what is asked of it. */
function counter(log, highWaterMark = 0) {
  let count = 0;
  const pull = (controller) => (log.push(`pull ${++count}`), controller.enqueue(count));
  return new ReadableStream({ pull, cancel: (reason) => void log.push(`cancel ${reason}`) }, { highWaterMark });
}

test("a source is pulled up to its high-water mark, and again for each read", async () => {
  const log = [];
  const reader = counter(log, 2).getReader();
  await sleep();
  log.push("read");
  assert.equal(await reader.read(), { value: 1, done: false });
  await sleep();
  await reader.cancel("enough");
  assert.equal(log, ["pull 1", "pull 2", "read", "pull 3", "cancel enough"]);
});

test("a stream has one reader, whose release rejects its pending read", async () => {
  const stream = new ReadableStream();
  const reader = stream.getReader();
  assert.throws(() => stream.getReader(), "TypeError");
  const pending = reader.read();
  reader.releaseLock();
  await assert.rejects(pending, "TypeError");
  assert.equal(stream.locked, false);
});

test("leaving for-await cancels the stream, unless preventCancel is set", async () => {
  const log = [];
  const stream = counter(log);
  for await (const count of stream.values({ preventCancel: true })) if (count) break;
  for await (const count of stream) if (count) break;
  assert.equal(log, ["pull 1", "pull 2", "cancel undefined"]);
});

test("both branches of a tee get every chunk, and only both cancel the source", async () => {
  assert.equal(await Promise.all(ReadableStream.from("abc").tee().map(read)), [["a", "b", "c"], ["a", "b", "c"]]);
  const log = [];
  const [left, right] = counter(log).tee();
  const first = left.cancel("left");
  await sleep();
  assert.equal(log, ["pull 1"]);
  await Promise.all([first, right.cancel("right")]);
  assert.equal(log, ["pull 1", "cancel left,right"]);
});

test("a sink gets one write at a time, and its writer sees the backpressure", async () => {
  const log = [];
  const write = async (chunk) => (log.push(`start ${chunk}`), await sleep(), log.push(`end ${chunk}`));
  const writer = new WritableStream({ write, close: () => void log.push("close") }, { highWaterMark: 2 }).getWriter();
  assert.equal([..."abc"].map((chunk) => (writer.write(chunk), writer.desiredSize)), [1, 0, -1]);
  await writer.close();
  assert.equal(log, ["start a", "end a", "start b", "end b", "start c", "end c", "close"]);
});

test("a pipe waits for a stalled sink, and a signal ends both sides", async () => {
  const log = [];
  const stall = Promise.withResolvers();
  const controller = new AbortController();
  const sink = new WritableStream({ write: () => stall.promise, abort: (reason) => void log.push(`abort ${reason}`) });
  const piped = counter(log).pipeTo(sink, { signal: controller.signal }).catch((reason) => log.push(`rejected ${reason}`));
  await sleep();
  controller.abort("stop");
  stall.resolve();
  await piped;
  assert.equal(log, ["pull 1", "abort stop", "cancel stop", "rejected stop"]);
});

test("a transform flushes at the end, and its error reaches both sides", async () => {
  const twice = new TransformStream({ transform: (chunk, out) => out.enqueue(chunk + chunk), flush: (out) => out.enqueue(".") });
  assert.equal(await read(ReadableStream.from("ab").pipeThrough(twice)), ["aa", "bb", "."]);
  const log = [];
  const failing = new TransformStream({ transform: () => Promise.reject(new RangeError("no")) });
  await assert.rejects(read(counter(log).pipeThrough(failing)), "RangeError");
  await sleep();
  assert.equal(log.at(-1), "cancel RangeError: no");
});

test("a BYOB read takes over its buffer, and waits for its minimum", async () => {
  let next = 0;
  const pull = ({ byobRequest }) => ((byobRequest.view[0] = ++next), byobRequest.respond(1));
  const given = new Uint8Array(8);
  const { value } = await new ReadableStream({ type: "bytes", pull }).getReader({ mode: "byob" }).read(given, { min: 3 });
  assert.equal([[...value], value.buffer.byteLength, given.byteLength], [[1, 2, 3], 8, 0]);
  assert.throws(() => new ReadableStream().getReader({ mode: "byob" }), "TypeError");
});

test("every format round-trips, and refuses data that is cut short or goes on", async () => {
  const text = "warp and weft ".repeat(20000);
  for (const format of ["gzip", "deflate", "deflate-raw", "brotli"]) {
    const packed = await new Response(new Blob([text]).stream().pipeThrough(new CompressionStream(format))).bytes();
    const unpack = (...chunks) => new Response(ReadableStream.from(chunks).pipeThrough(new DecompressionStream(format))).text();
    assert(packed.length < text.length / 100);
    assert.equal(await unpack(packed.slice(0, 5), packed.slice(5)), text);
    await assert.rejects(unpack(packed.slice(0, -1)), "TypeError");
    await assert.rejects(unpack(packed, Uint8Array.of(0)), "TypeError");
  }
  assert.throws(() => new CompressionStream("zip"), /TypeError: .*zip/);
});

test("a FixedLengthStream takes just its length", async () => {
  const through = (length) => new Response(ReadableStream.from(["ab", "c"]).pipeThrough(new FixedLengthStream(length))).text();
  assert.equal(await through(3), "abc");
  await assert.rejects(through(2), /3 bytes were written/);
  await assert.rejects(through(4), /closed after 3/);
});
