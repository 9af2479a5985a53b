// What a caller sees of the entrypoints in callee.js. Each case is given a binding to Api, and one to plain.
import { RpcPromise, RpcStub, RpcTarget, ServiceStub } from "cloudflare:workers";
import assert from "node:assert/strict";

const MIB = 1024 * 1024;
const { deepEqual, equal, ok } = assert;
const rejects = (thenable, expected) => assert.rejects(async () => await thenable, expected);

async function happens(api, label, expected) {
  for (let tries = 0; tries < 500 && (await api.events(label)).length < expected.length; tries++) await scheduler.wait(5);
  deepEqual(await api.events(label), expected);
}

export default {
  async "a fetch arrives as it was sent"(api) {
    const response = await api.fetch("https://a.example:8/b?c#d", { method: "POST", body: "é", headers: { host: "z" }, cf: { a: 1 } });
    const { props: _, ...seen } = await response.json();
    const headers = { "content-length": "2", "content-type": "text/plain;charset=UTF-8", host: "z" };
    deepEqual(seen, { url: "https://a.example:8/b?c", method: "POST", cf: { a: 1 }, headers, body: "é" });
    deepEqual([response.url, response.statusText], ["https://a.example:8/b?c", "OK"]);
  },

  async "a response keeps its status, its cookies and its coding"(api) {
    const response = await api.fetch(new Request("http://a/teapot"));
    deepEqual([response.status, response.statusText, response.headers.getSetCookie(), await response.text()], [418, "Short", ["a=1", "b=2"], "tea"]);
    equal(await (await api.fetch("http://a/gzip")).text(), "squeezed");
    equal(await (await api.fetch("http://a/teapot", { method: "HEAD" })).text(), "");
  },

  async "a redirect is followed through the same binding"(api) {
    const { url, body } = await (await api.fetch("http://a/redirect", { method: "PUT", body: "again" })).json();
    deepEqual([url, body], ["http://elsewhere/landed", "again"]);
    equal((await api.fetch("http://a/redirect", { redirect: "manual" })).status, 307);
  },

  async "bodies stream both ways at once"(api) {
    const { readable, writable } = new TransformStream();
    const writer = writable.getWriter();
    const reader = (await api.fetch("http://a/echo", { method: "POST", body: readable })).body.getReader();
    for (const byte of [1, 2, 3]) {
      writer.write(Uint8Array.of(byte));
      deepEqual([...(await reader.read()).value], [byte]);
    }
    await writer.close();
    ok((await reader.read()).done);
  },

  async "bodies of every size arrive whole"(api) {
    for (const size of [0, 70000, 3 * MIB]) {
      equal((await (await api.fetch("http://a/large", { headers: { size } })).arrayBuffer()).byteLength, size);
      equal((await (await api.fetch("http://a/echo", { method: "POST", body: new Uint8Array(size) })).arrayBuffer()).byteLength, size);
    }
  },

  async "a fetch rejects with what its handler throws"(api) {
    await rejects(api.fetch("http://a/throw"), { constructor: RangeError, message: "out of\nrange", remote: true });
    await rejects(api.fetch("/relative"), TypeError);
  },

  async "values are cloned, with their cycles"(api) {
    const cycle = { list: [1n, undefined, -0] };
    cycle.self = cycle;
    const values = [cycle, new Map([["a", new Set([1])]]), new Date(5), /a/g, Uint16Array.of(1, 2), null, "ü"];
    deepEqual(await api.echo(...values), values);
    equal(await (await api.same(new Blob(["b"]))).text(), "b");
  },

  async "what cannot be cloned is refused"(api) {
    for (const value of [new (class Thing {})(), new URL("http://a"), Promise.resolve(), Symbol("s"), api.same, api.count()])
      await rejects(api.same(value), { name: "DataCloneError" });
  },

  async "a call and its result may each have 32 MiB"(api) {
    equal((await api.same(new Uint8Array(2 * MIB))).length, 2 * MIB);
    await rejects(api.same(new Uint8Array(33 * MIB)), /32 ?MiB/);
    await rejects(api.allocate(33 * MIB), /32 ?MiB/);
  },

  async "each call gets a new object"(api) {
    deepEqual([await api.count(), await api.count()], [1, 1]);
  },

  async "a getter is read by awaiting it"(api) {
    deepEqual([await api.nested.inner.number, await api.nested.three()], [2, 3]);
  },

  async "only what a class declares can be reached"(api) {
    for (const missing of [api.nothing(), api.env, api.ctx.waitUntil(1), api.counter().secret, api.nested.inner.number.toFixed()])
      await rejects(missing, { name: "TypeError" });
    await rejects(api.nothing(), /does not implement the method "nothing"/);
    await rejects(api.alarm(), /reserved/);
  },

  async "an error keeps its class, name and properties, but not its stack"(api) {
    await rejects(api.fail("type"), { constructor: TypeError, message: "bad", remote: true });
    await rejects(api.fail("text"), { message: "words" });
    await rejects(api.fail("object"), { a: 1 });
    const error = await api.fail("custom").catch((thrown) => thrown);
    deepEqual([error.name, error.message, error.code, error.cause.name], ["Refusal", "no", 7, "RangeError"]);
    ok(!error.stack.includes("callee.js"));
    ok((await api.same(new SyntaxError("s"))) instanceof SyntaxError);
  },

  async "an RpcTarget stays where it is, and its calls keep their order"(api) {
    const counter = await api.counter();
    deepEqual(await Promise.all([counter.add(1), counter.add(2), counter.add(3)]), [1, 3, 6]);
    equal(await counter.value, 6);
    deepEqual([counter instanceof RpcStub, api instanceof ServiceStub, api.count() instanceof RpcPromise], [true, true, true]);
  },

  async "a function is passed as a stub, either way"(api) {
    equal(await (await api.adder(1))(2), 3);
    deepEqual(await api.each([1, 2], (n) => n * 2), [2, 4]);
    await rejects(api.each([1], () => Promise.reject(new URIError("mine"))), URIError);
  },

  async "calls are made on a result before it has come, and after"(api) {
    const counter = api.counter();
    const early = [counter.add(), counter.add()];
    await counter;
    deepEqual(await Promise.all([...early, counter.add(), counter.value]), [1, 2, 3, 3]);
    deepEqual([await api.counter().child().child().add(4), await api.adder(1)(2), await api.bundle("p").counter.add()], [4, 3, 1]);
    equal(await api.bundle("p").number, 5);
    await rejects(api.fail("type").next().more(), { message: "bad" });
  },

  async "a call on a result that has not come takes its arguments at once, and runs on the original"(api) {
    const counter = api.counter();
    const options = {};
    const echoes = [1, 2].map((number) => counter.echo(Object.assign(options, { number })));
    const callback = new RpcStub(() => 7);
    const called = counter.call(callback);
    callback[Symbol.dispose]();
    deepEqual([...(await Promise.all(echoes)).map(({ number }) => number), await called], [1, 2, 7]);
    deepEqual([await api.shelf().first(), await api.same({ a: [3] }).a[0]], ["tea", 3]);
    await rejects(api.same(1).more(), { message: 'the RPC receiver does not implement the method "more"' });
  },

  async "a proxy of a plain object is passed as a stub"(api) {
    const stub = await api.same(new Proxy({ one: () => 1 }, {}));
    deepEqual([stub instanceof RpcStub, await stub.one()], [true, 1]);
  },

  async "a stub can be passed on, and back"(api) {
    deepEqual([await api.relay().add(2), await api.wrapped().add(3)], [2, 3]);
    const counter = await api.counter();
    await (await api.same(counter.dup())).add(5);
    equal(await counter.value, 5);
    deepEqual(await api.through(api), [1, "tea"]);
  },

  async "a target is disposed of when its last stub is, after its calls"(api, _, label) {
    const counter = await api.counter(label);
    const copy = counter.dup();
    counter[Symbol.dispose]();
    await rejects(counter.add(), /disposed/);
    const slow = copy.slowly();
    copy[Symbol.dispose]();
    await slow;
    await happens(api, label, [`${label} answered`, `${label} disposed`]);
  },

  async "disposing of a result disposes of its stubs, and runs its own disposer"(api, _, label) {
    const bundle = await api.bundle(label);
    equal(await bundle.counter.add(), 1);
    deepEqual(await api.events(label), []);
    bundle[Symbol.dispose]();
    await happens(api, `${label} c`, [`${label} counter disposed`]);
    await happens(api, `${label} d`, [`${label} disposed`]);
  },

  async "a stub among the arguments lasts as long as the call, unless it is duplicated"(api) {
    deepEqual(await api.keep(() => "kept")(), ["disposed", "kept"]);
    const { promise, resolve } = Promise.withResolvers();
    await api.each([1], Object.assign(() => {}, { [Symbol.dispose]: resolve }));
    await promise;
  },

  async "a local stub behaves as a remote one"() {
    let disposed = 0;
    class List extends RpcTarget {
      push(list) {
        return list.push(1);
      }
      [Symbol.dispose]() {
        disposed++;
      }
    }
    const [stub, list] = [new RpcStub(new List()), []];
    deepEqual([await stub.push(list), list, await new RpcStub({ one: () => 1 }).one()], [1, [], 1]);
    stub[Symbol.dispose]();
    await scheduler.wait(1);
    equal(disposed, 1);
  },

  async "Request, Response and Headers cross with their bodies"(api) {
    const request = new Request("http://a/b", { method: "PUT", body: "text", headers: { "x-a": "1" } });
    deepEqual(await api.describe(request), ["PUT", "http://a/b", "1", "text"]);
    for (const streamed of [false, true]) {
      const response = await api.response(streamed);
      deepEqual([response.status, response.statusText, response.headers.get("x-a"), await response.text()], [201, "Made", "1", "abc"]);
    }
    deepEqual((await api.same(new Headers([["set-cookie", "a"], ["set-cookie", "b"]]))).getSetCookie(), ["a", "b"]);
  },

  async "streams cross either way"(api) {
    equal(await new Response(await api.letters()).text(), "abc");
    equal(await api.measure(new Response(new Uint8Array(3 * MIB)).body), 3 * MIB);
    const { readable, writable } = new TransformStream();
    deepEqual(await Promise.all([new Response(readable).text(), api.fill(writable)]), ["from afar", undefined]);
    await rejects(new Response(await api.broken()).text());
  },

  async "cancelling a stream reaches its source"(api, _, label) {
    const reader = (await api.endless(label)).getReader();
    await reader.read();
    await reader.cancel();
    await happens(api, label, [`${label} cancelled`]);
  },

  async "an entrypoint that is no class gets one argument, env and ctx"(_, plain) {
    deepEqual(await plain.method(1), [1, "object", "function"]);
    deepEqual(await (await plain.fetch("http://a/")).json(), ["object", "function"]);
    await rejects(plain.method(1, { forged: "env" }), /exactly one argument/);
    const method = await plain.method;
    deepEqual(await method(1), [1, "object", "function"]);
    await rejects(method(1, { forged: "env" }), /exactly one argument/);
  },
};
