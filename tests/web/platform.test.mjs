// What a hosted function finds in its global, and what that costs it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { host } from "../host/support.mjs";
import { eventually, run, tempDir } from "../support/weft.mjs";

// WinterTC's Minimum Common Web API, without WebAssembly.
const INTERFACES = `AbortController AbortSignal Blob ByteLengthQueuingStrategy CompressionStream CountQueuingStrategy Crypto
  CryptoKey CustomEvent DOMException DecompressionStream ErrorEvent Event EventTarget File FormData Headers MessageChannel
  MessageEvent MessagePort Performance PromiseRejectionEvent ReadableByteStreamController ReadableStream
  ReadableStreamBYOBReader ReadableStreamBYOBRequest ReadableStreamDefaultController ReadableStreamDefaultReader Request
  Response SubtleCrypto TextDecoder TextDecoderStream TextEncoder TextEncoderStream TransformStream
  TransformStreamDefaultController URL URLPattern URLSearchParams WritableStream WritableStreamDefaultController
  WritableStreamDefaultWriter`.split(/\s+/);
const VALUES = `atob btoa clearInterval clearTimeout console crypto fetch navigator onerror onrejectionhandled
  onunhandledrejection performance queueMicrotask reportError self setInterval setTimeout structuredClone`.split(/\s+/);

test("a function has WinterTC's globals, and pays for them only once it reads them", async (t) => {
  const source = `export default { fetch(request) {
    return Response.json(request.headers.get("x-names").split(",").filter((name) => globalThis[name] === undefined));
  } };`;
  const server = await host(t, { "a.js": source }, [], { file: "a.js" });
  const memory = () => server.metric("memory_bytes");
  const missing = async (names) => (await fetch(server.origin, { headers: { "x-names": names.join() } })).json();

  assert.deepEqual(await missing(["WebAssembly", "EventSource"]), ["WebAssembly", "EventSource"]);
  const untouched = await eventually(memory);
  assert.deepEqual(await missing([...INTERFACES, ...VALUES, "Intl"]), []);
  await eventually(async () => (await memory()) > 2 * untouched, `reading them took more than the instance's ${untouched} bytes`);
  t.diagnostic(`${untouched} bytes, then ${await memory()}`);
});

test("importing what is absent says so by name", async (t) => {
  const reasons = { "node:fss": "Node.js has no such module", "cloudflare:worker": "weft has no such module", lodash: "bundle them" };
  for (const [name, reason] of Object.entries(reasons)) {
    const { code, stderr } = await run(["run", `${tempDir(t, { "a.js": `import "${name}";` })}/a.js`]);
    assert.match(stderr, new RegExp(`cannot import '${name}' .*${reason}`));
    assert.equal(code, 1);
  }
});
