// The entrypoints that cases.js calls.
import { RpcStub, RpcTarget, WorkerEntrypoint } from "cloudflare:workers";

const events = [];
const bytes = (text) => new TextEncoder().encode(text);

class Refusal extends Error {
  name = "Refusal";
  code = 7;
}

class Counter extends RpcTarget {
  #value = 0;
  #label;
  secret = "own";

  constructor(label) {
    super();
    this.#label = label;
  }

  add(amount = 1) {
    return (this.#value += amount);
  }

  get value() {
    return this.#value;
  }

  echo(value) {
    return value;
  }

  call(callback) {
    return callback();
  }

  child() {
    return new Counter();
  }

  async slowly() {
    await scheduler.wait(20);
    events.push(`${this.#label} answered`);
  }

  [Symbol.dispose]() {
    if (this.#label) events.push(`${this.#label} disposed`);
  }
}

export class Api extends WorkerEntrypoint {
  #calls = 0;

  async fetch(request) {
    const { pathname } = new URL(request.url);
    if (pathname === "/throw") throw new RangeError("out of\nrange");
    if (pathname === "/redirect") return Response.redirect("http://elsewhere/landed", 307);
    if (pathname === "/echo") return new Response(request.body);
    if (pathname === "/gzip") return new Response("squeezed", { headers: { "content-encoding": "gzip" } });
    if (pathname === "/teapot") return new Response("tea", { status: 418, statusText: "Short", headers: [["set-cookie", "a=1"], ["set-cookie", "b=2"]] });
    if (pathname === "/large") return new Response(new Uint8Array(Number(request.headers.get("size"))));
    const { url, method, cf } = request;
    return Response.json({ url, method, cf, headers: Object.fromEntries(request.headers), body: await request.text(), props: this.ctx.props });
  }

  shelf() {
    return { items: ["tea"], first() { return this.items[0]; } };
  }

  echo(...values) {
    return values;
  }

  same(value) {
    return value;
  }

  count() {
    return ++this.#calls;
  }

  get props() {
    return this.ctx.props;
  }

  get nested() {
    return { inner: { number: 2 }, three: () => 3 };
  }

  fail(kind) {
    throw { custom: new Refusal("no", { cause: new RangeError("why") }), type: new TypeError("bad"), text: "words", object: { a: 1 } }[kind];
  }

  counter(label) {
    return new Counter(label);
  }

  bundle(label) {
    return { counter: new Counter(`${label} counter`), number: 5, [Symbol.dispose]: () => events.push(`${label} disposed`) };
  }

  adder(first) {
    return (second) => first + second;
  }

  wrapped() {
    return new RpcStub(new Counter());
  }

  async each(items, callback) {
    const results = [];
    for (const item of items) results.push(await callback(item));
    return results;
  }

  keep(callback) {
    const copy = callback.dup();
    return async () => [await callback().catch(() => "disposed"), await copy()];
  }

  async through(service) {
    return [await service.same(1), await (await service.fetch("http://a/teapot")).text()];
  }

  relay() {
    return this.ctx.exports.Api.counter();
  }

  async describe(request) {
    return [request.method, request.url, request.headers.get("x-a"), await request.text()];
  }

  response(streamed) {
    return new Response(streamed ? this.letters() : "abc", { status: 201, statusText: "Made", headers: { "x-a": "1" } });
  }

  letters() {
    const left = ["a", "b", "c"];
    return new ReadableStream({ type: "bytes", pull: (c) => (left.length ? c.enqueue(bytes(left.shift())) : c.close()) });
  }

  endless(label) {
    return new ReadableStream({ type: "bytes", pull: (c) => c.enqueue(new Uint8Array(65536)), cancel: () => void events.push(`${label} cancelled`) });
  }

  broken() {
    return new ReadableStream({ type: "bytes", pull: (c) => c.error(new Error("torn")) });
  }

  async measure(stream) {
    return (await new Response(stream).arrayBuffer()).byteLength;
  }

  async fill(stream) {
    const writer = stream.getWriter();
    await writer.write(bytes("from "));
    await writer.write(bytes("afar"));
    await writer.close();
  }

  allocate(size) {
    return new Uint8Array(size);
  }

  events(label) {
    return events.filter((event) => event.startsWith(label));
  }
}

export const app = new (class App {
  fetch = () => new Response("app");
  reset() {}
})();

export const plain = {
  fetch: (request, env, ctx) => Response.json([typeof env, typeof ctx.waitUntil]),
  method: (argument, env, ctx) => [argument, typeof env, typeof ctx.waitUntil],
};
