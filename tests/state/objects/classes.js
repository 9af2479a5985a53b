// The Durable Objects that objects.test.mjs calls.
import { DurableObject, RpcTarget } from "cloudflare:workers";

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

class Handle extends RpcTarget {
  #thing;

  constructor(thing) {
    super();
    this.#thing = thing;
  }

  note(word) {
    return this.#thing.note(word);
  }

  async add() {
    const { storage } = this.#thing.ctx;
    const next = ((await storage.get("sum")) ?? 0) + 1;
    await storage.put("sum", next);
    return next;
  }
}

export class Thing extends DurableObject {
  notes = [];
  born = crypto.randomUUID();

  constructor(ctx, env) {
    super(ctx, env);
    if (ctx.id.name?.startsWith("throws")) throw new RangeError("not born");
    if (ctx.id.name?.startsWith("slow")) ctx.blockConcurrencyWhile(() => pause(20).then(() => this.note("ready")));
  }

  get size() {
    return this.notes.length;
  }

  note(word) {
    this.notes.push(word);
    return this.notes.join();
  }

  who() {
    return { id: this.ctx.id.toString(), name: this.ctx.id.name, born: this.born, props: this.ctx.props };
  }

  echo(value) {
    return value;
  }

  fail() {
    throw Object.assign(new TypeError("no"), { code: 7 });
  }

  handle() {
    return new Handle(this);
  }

  async callBack(callback) {
    return this.ctx.blockConcurrencyWhile(async () => (await callback(20)) + 1);
  }

  run(name) {
    return STEPS[name](this);
  }

  async fetch(request) {
    const { pathname, searchParams } = new URL(request.url);
    if (pathname === "/note") return new Response(this.note(searchParams.get("word")));
    if (pathname === "/echo") return new Response(request.body, { status: 201, headers: { "x-method": request.method } });
    if (pathname === "/run") return new Response(await this.run(searchParams.get("name")));
    if (pathname === "/slow") return new Response(ReadableStream.from([pause(20).then(() => new TextEncoder().encode("body"))]));
    if (pathname === "/nothing") return "text";
    throw new RangeError("no such page");
  }
}

const STEPS = {
  later(thing) {
    setTimeout(() => thing.note("timer"), 10);
  },
  wait: (thing) => new Promise((resolve) => (thing.wake = resolve)),
  wake: (thing) => thing.wake("woken"),
  abort: (thing) => thing.ctx.abort("enough"),
  abortPlainly: (thing) => thing.ctx.abort(),
  failInSection: (thing) => thing.ctx.blockConcurrencyWhile(() => Promise.reject(new SyntaxError("in a section"))),

  async section(thing) {
    setTimeout(() => thing.note("outer timer"), 0);
    const done = thing.ctx.blockConcurrencyWhile(async () => {
      thing.note("begin");
      await pause(20);
      thing.note("end");
      return 5;
    });
    thing.note("asked");
    thing.note(`result ${await done}`);
    await pause(5);
  },

  async nested(thing) {
    const block = (callback) => thing.ctx.blockConcurrencyWhile(callback);
    await Promise.all([
      block(async () => {
        const timer = pause(0).then(() => thing.note("first's timer"));
        await block(() => pause(15).then(() => thing.note("inner")));
        await timer;
      }),
      block(() => thing.note("second")),
    ]);
    return thing.notes.join();
  },

  deep(thing, depth = 0) {
    return thing.ctx.blockConcurrencyWhile(() => STEPS.deep(thing, depth + 1)).catch((error) => `${depth}: ${error.message}`);
  },

  async goOn(thing) {
    const other = thing.env.THINGS.getByName(`${thing.ctx.id.name}+`);
    using handle = await other.handle();
    const response = await other.fetch("http://x/slow");
    return await thing.ctx.blockConcurrencyWhile(async () => `${await response.text()} ${await handle.note("stub")}`);
  },

  other: (thing) => thing.ctx.exports.Thing.getByName(`${thing.ctx.id.name}+`).note("from an object"),
  self: (thing) => thing.env.THINGS.get(thing.ctx.id).note("from itself"),
};

export class Plain {
  constructor(state, env) {
    this.words = `${state} ${Object.keys(env).sort()}`;
  }

  fetch() {
    return new Response(this.words);
  }

  method() {}
}

export class Deaf extends DurableObject {}
