// The objects of object_lives.test.mjs. /NAME/METHOD?ARGUMENT calls one, and /NAME/fetch fetches it.
import { DurableObject, RpcTarget } from "cloudflare:workers";
import net from "node:net";

const VERSION = 0;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const spin = () => {
  for (;;);
};

const shared = Promise.withResolvers();

// The runtime's limit on a section is a timer of the global, which this shortens.
const { setTimeout: realTimeout } = globalThis;
globalThis.setTimeout = (steps, ms) => realTimeout(steps, ms === 30000 ? 30 : ms);

export class Life extends DurableObject {
  born = crypto.randomUUID();

  who() {
    return `${VERSION} ${this.born}`;
  }

  // Two live instances would each count from what they had read, and so give some number twice.
  async add() {
    const next = (this.count = (this.count ?? this.ctx.storage.kv.get("count") ?? 0) + 1);
    await pause(1);
    this.ctx.storage.kv.put("count", this.count);
    return next;
  }

  tick() {
    setInterval(() => console.log("tick", this.ctx.id.name), 5);
  }

  async hang(url) {
    this.download = fetch(url);
  }

  fill() {
    this.ballast = new Uint8Array(1 << 20).fill(1);
  }

  spin() {
    spin();
  }

  burn(ms) {
    for (const end = performance.now() + Number(ms); performance.now() < end; );
  }

  lend() {
    return new (class extends RpcTarget {
      spin() {
        spin();
      }
    })();
  }

  // Writes, then sends in every way, and is reset before the write is on disk.
  async leak(url) {
    const { env } = this;
    this.ctx.storage.kv.put("secret", 1);
    this.controller?.enqueue("leaked");
    for (const output of [fetch(url), env.KV.put("leaked", "1"), env.LIVES.getByName("witness").note(), env.LIVES.getByName("witness").fetch("http://x/note")]) output.catch(() => {});
    this.ctx.abort();
  }

  // Loses a write, and leaves code behind that a shared promise or a socket would wake.
  async haunt(port) {
    const tell = (how) => fetch(`http://127.0.0.1:${port}/${how}`);
    const socket = net.connect(Number(port), "127.0.0.1");
    await new Promise((resolve) => socket.on("connect", resolve));
    socket.on("data", () => tell("data")).on("error", () => {});
    await new Promise((resolve) => socket.write("GET /held HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n", resolve));
    await pause(20);
    this.ctx.storage.kv.put("secret", 1);
    shared.promise.then(() => tell("promise"));
    this.ctx.abort();
  }

  // Sends by TCP and to the cache between two writes, which must still be committed together.
  async interleave(words) {
    const [port, ending] = words.split(",");
    const connect = () => net.connect(Number(port), "127.0.0.1").on("error", () => {});
    const sockets = [connect()];
    await new Promise((resolve) => sockets[0].on("connect", resolve));
    this.ctx.storage.kv.put("first", 1);
    sockets.push(connect());
    const closed = sockets.map((socket) => new Promise((resolve) => socket.end(ending).on("close", resolve).resume()));
    const cached = [caches.default.delete("http://x/none"), caches.default.put("http://x/", new Response(ending, { headers: { "cache-control": "max-age=60" } }))];
    this.ctx.storage.kv.put("second", 1);
    if (ending === "abort") this.ctx.abort();
    return Promise.all([...cached, ...closed]);
  }

  async stored() {
    return [Array.from(this.ctx.storage.kv.list(), ([key]) => key), await (await caches.default.match("http://x/"))?.text()];
  }

  async wake() {
    shared.resolve();
    await pause(100);
  }

  rally() {
    this.env.LIVES.getByName(this.ctx.id.name === "ping" ? "pong" : "ping").rally().catch((error) => console.log(error.message));
  }

  block() {
    return this.ctx.blockConcurrencyWhile(() => pause(60000));
  }

  async dawdle() {
    console.log("dawdling");
    await pause(60000);
  }

  async tell(url) {
    this.ctx.storage.kv.put("told", 1);
    this.controller?.enqueue("told");
    const witness = this.env.LIVES.getByName("witness");
    await Promise.all([fetch(url), this.env.KV.put("told", "1"), witness.fetch("http://x/note"), witness.note()]);
  }

  // A result is what it was when it was returned, however long the write keeps it.
  snapshot() {
    const result = { value: "early" };
    this.ctx.storage.kv.put("snapshot", 1);
    setTimeout(() => (result.value = "late"));
    return result;
  }

  async keys() {
    return (await this.env.KV.list()).keys.map(({ name }) => name);
  }

  async borrow() {
    this.borrowed = await this.env.LIVES.getByName("lender").lend();
  }

  note() {
    return (this.notes = (this.notes ?? 0) + 1);
  }

  fetch(request) {
    if (request.url.endsWith("/note")) return new Response(this.note());
    return new Response(new ReadableStream({ start: (controller) => (this.controller = controller).enqueue("open ") }));
  }
}

export default {
  async fetch(request, env) {
    const { pathname, search } = new URL(request.url);
    const [, name, method] = pathname.split("/");
    const stub = env.LIVES.getByName(name);
    try {
      if (method === "fetch") return await stub.fetch(request);
      if (method === "spinLent") await stub.lend().spin();
      return new Response(JSON.stringify(await stub[method](search.slice(1))) ?? "");
    } catch (error) {
      return new Response([error.message, ...Object.keys(error)].join(" "), { status: 500 });
    }
  },
};
