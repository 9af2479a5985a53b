// fetch() under `weft run`. fetch.test.mjs runs this, with the origins of two upstreams.
import { args } from "weft:process";
import { runScript } from "weft:sandbox";
import { test, assert, sleep } from "../harness.js";

const [A, B] = args.slice(-2);
const json = async (...request) => (await fetch(...request)).json();
const redirect = (status, to) => `${A}/status/${status}?location=${encodeURIComponent(to)}`;
const encode = (text) => new TextEncoder().encode(text);
const streamOf = (...chunks) =>
  new ReadableStream({ pull: (out) => (chunks.length ? out.enqueue(encode(chunks.shift())) : out.close()) });
const failure = (promise) => promise.then(() => assert(false, "no rejection"), (error) => error);

async function until(holds) {
  while (!holds(await json(`${A}/state`))) await sleep(5);
}

const allClosed = () => until(({ opened, closed }) => opened === closed);

test("a request has default headers, and the URL's host", async () => {
  const defaults = { "accept-encoding": "gzip, deflate, br", accept: "*/*", "user-agent": "weft" };
  const host = new URL(A).host;
  assert.equal(await json(`${A}/echo/é?a b#f`), { method: "GET", url: "/echo/%C3%A9?a%20b", headers: { host, ...defaults }, body: "" });
  const headers = { host: "other", connection: "upgrade", "content-length": "99", accept: "a/b", range: "bytes=0-1" };
  assert.equal((await json(`${A}/echo`, { headers, cache: "no-store" })).headers, {
    ...defaults, host, accept: "a/b", range: "bytes=0-1", "accept-encoding": "identity", pragma: "no-cache", "cache-control": "no-cache",
  });
});

test("a response has its status, URL and immutable headers", async () => {
  const url = `${A}/status/418?set-cookie=a&set-cookie=b`;
  const response = await fetch(`${url}&reason=Odd#f`);
  assert.equal(
    [response.status, response.ok, response.statusText, response.url, response.redirected, response.headers.getSetCookie()],
    [418, false, "Odd", `${url}&reason=Odd`, false, ["a", "b"]],
  );
  assert.throws(() => response.headers.delete("date"), /immutable/);
  assert.equal(new Response(null, await fetch(`${A}/status/404`)).statusText, "Not Found");
  assert.equal([(await fetch(`${A}/status/204`)).body, (await fetch(url, { method: "HEAD" })).body], [null, null]);
});

test("bytes go with their length, and a stream goes chunked", async () => {
  const send = async (body) => {
    const seen = await json(new Request(`${A}/echo`, { method: "PUT", body }));
    return [seen.body, seen.headers["content-length"] ?? seen.headers["transfer-encoding"]];
  };
  assert.equal(await send("é"), ["é", "2"]);
  assert.equal(await send(new Response("abc").body), ["abc", "3"]);
  assert.equal(await send(streamOf("a", "b")), ["ab", "chunked"]);
  assert.equal((await send((await fetch(`${A}/mebibytes/1`)).body))[1], "1048576");
});

test("both bodies stream at the same time", async () => {
  const { readable, writable } = new TransformStream();
  const writer = writable.getWriter();
  writer.write(encode("one"));
  const reader = (await fetch(`${A}/mirror`, { method: "POST", body: readable })).body.getReader();
  assert.equal((await reader.read()).value, encode("one"));
  writer.write(encode("two"));
  assert.equal((await reader.read()).value, encode("two"));
  writer.close();
  assert((await reader.read()).done);
});

test("each kind of redirect keeps or drops the method and the body", async () => {
  const seen = [];
  for (const [status, method] of [[301, "POST"], [302, "POST"], [302, "PUT"], [303, "PUT"], [307, "POST"], [308, "PUT"]]) {
    const response = await fetch(redirect(status, "/echo#f"), { method, body: "x" });
    assert.equal([response.redirected, response.url], [true, `${A}/echo`]);
    const echo = await response.json();
    seen.push(`${echo.method} ${echo.body} ${"content-type" in echo.headers}`);
  }
  assert.equal(seen, ["GET  false", "GET  false", "PUT x true", "GET  false", "POST x true", "PUT x true"]);
  await assert.rejects(fetch(redirect(307, "/echo"), { method: "POST", body: streamOf("x") }), /needs the body again/);
});

test("credentials do not follow a redirect to another origin", async () => {
  const headers = { authorization: "a", cookie: "b", "x-other": "c" };
  const kept = async (to) => Object.keys((await json(redirect(302, to), { headers })).headers).filter((name) => name in headers);
  assert.equal(await kept(`${A}/echo`), ["authorization", "cookie", "x-other"]);
  assert.equal(await kept(`${B}/echo`), ["x-other"]);
});

test("redirects can be refused, seen, and too many", async () => {
  const manual = await fetch(redirect(302, "/echo"), { redirect: "manual" });
  assert.equal([manual.status, manual.headers.get("location"), await manual.text()], [302, "/echo", "body"]);
  await assert.rejects(fetch(redirect(302, "/echo"), { redirect: "error" }), /redirect is "error"/);
  assert.equal((await fetch(`${A}/status/302`)).status, 302);
  assert.equal((await fetch(`${A}/loop/20`)).status, 200);
  await assert.rejects(fetch(`${A}/loop/21`), /more than 20 redirects/);
  await assert.rejects(fetch(redirect(302, "data:,x")), /not HTTP/);
  await assert.rejects(fetch(redirect(302, "http://[")), /not a valid URL/);
});

test("a body is decoded, unless that is left to the script", async () => {
  for (const coding of ["gzip", "deflate", "br"]) {
    const response = await fetch(`${A}/encoded/${coding}?text=é&times=100000`);
    assert.equal([response.headers.get("content-encoding"), (await response.text()) === "é".repeat(100000)], [coding, true]);
  }
  const raw = await fetch(`${A}/encoded/gzip?text=a`, { encodeResponseBody: "manual" });
  assert.equal((await raw.bytes()).slice(0, 2), new Uint8Array([0x1f, 0x8b]));
  await assert.rejects((await fetch(`${A}/status/200?content-encoding=gzip`)).text(), "TypeError");
  assert.equal(await (await fetch(`${A}/status/200?content-encoding=other`)).text(), "body");
});

test("a failure is a TypeError with its cause", async () => {
  const error = await failure(fetch(`${A}/cut`));
  assert.equal([error.name, error.message, error.cause.code], ["TypeError", `Failed to fetch (${error.cause.message})`, "ECONNRESET"]);
  assert(error.message.includes(new URL(A).host));
  await assert.rejects((await fetch(`${A}/cut/body`)).text(), "TypeError");

  const cause = new RangeError("no more");
  const body = new ReadableStream({ pull: (out) => out.error(cause) });
  const upload = await failure(fetch(`${A}/echo`, { method: "POST", body }));
  assert(upload instanceof TypeError && upload.cause === cause);
});

test("an abort before the head rejects, closes the connection and cancels the upload", async () => {
  assert.equal(await failure(fetch(`${A}/echo`, { signal: AbortSignal.abort("early") })), "early");
  const before = await json(`${A}/state`);
  const controller = new AbortController();
  let cancelled;
  const body = new ReadableStream({ start: (out) => out.enqueue(encode("x")), cancel: (reason) => (cancelled = reason) });
  const pending = failure(fetch(`${A}/hold`, { method: "POST", body, signal: controller.signal }));
  await until(({ opened }) => opened > before.opened);
  controller.abort("late");
  assert.equal(await pending, "late");
  await allClosed();
  assert.equal(cancelled, "late");
  await assert.rejects(fetch(`${A}/hold`, { signal: AbortSignal.timeout(20) }), "TimeoutError");
});

test("an abort fails a body, however it is being read", async () => {
  const reads = [
    (response) => response.text(),
    (response) => response.clone().text(),
    (response) => response.body.pipeTo(new WritableStream()),
    async (response) => (await null, response.arrayBuffer()),
  ];
  for (const read of reads) {
    const controller = new AbortController();
    const pending = failure(read(await fetch(`${A}/hold/body`, { signal: controller.signal })));
    controller.abort("stop");
    assert.equal(await pending, "stop");
    await allClosed();
  }
  const controller = new AbortController();
  const whole = await fetch(`${A}/status/200`, { signal: controller.signal });
  controller.abort("stop");
  assert.equal(await failure(whole.text()), "stop");
});

test("cancelling a body, or dropping it, closes its connection", async () => {
  await (await fetch(`${A}/hold/body`)).body.cancel();
  await allClosed();
  await fetch(`${A}/hold/body`).then(() => {});
  await allClosed();
});

test("past 1,024 open fetches the rest wait their turn", async () => {
  const before = (await json(`${B}/state`)).opened;
  const controller = new AbortController();
  const responses = [];
  for (let i = 0; i < 1024; i++) responses.push(await fetch(`${B}/hold/body`));
  const order = [];
  const aborted = failure(fetch(`${B}/hold/body`, { signal: controller.signal }));
  const waiting = json(`${B}/state`).then((state) => (order.push("answered"), state));
  await sleep(20);
  controller.abort("gone");
  order.push(await aborted);
  await responses.pop().body.cancel();
  assert.equal([(await waiting).opened - before, order], [1024, ["gone", "answered"]]);
  await Promise.all(responses.map((response) => response.body.cancel()));
});

test("a sandbox has no network, but has data: URLs", () => {
  const source = `for (const url of urls) fetch(url).then((r) => r.text()).then(console.log, (e) => console.log(e.message))`;
  const { stdout } = runScript(source, { sandbox: true, globals: { urls: [`${A}/echo`, "data:,hi"] } });
  assert.equal(stdout, "Failed to fetch (a sandbox has no network)\nhi\n");
});

test("an unread body does not keep the program alive", async () => {
  globalThis.unread = await fetch(`${A}/hold/body`, { signal: new AbortController().signal });
  assert(!globalThis.unread.body.locked);
});
