// A server's routes, and a client's calls of them, which run alike in Node and in weft.
import { Buffer } from "node:buffer";
import { once } from "node:events";
import http from "node:http";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createGunzip, gzipSync } from "node:zlib";

const LAST = { connection: "close" };
const events = [];
const codeOf = (attempt) => {
  try {
    attempt();
  } catch (error) {
    return error.code;
  }
};

const routes = {
  async echo(req, res) {
    const { method, url, headers } = req;
    res.end(JSON.stringify([method, url, headers["x-a"], headers.authorization, await text(req), req.complete]));
  },
  fields(req, res) {
    res.setHeader("Set-Cookie", ["a=1", "b=2"]).appendHeader("X-A", "1").appendHeader("x-a", "2");
    res.writeHead(418, "Short", { "X-B": 3 });
    const late = [codeOf(() => res.setHeader("a", "b")), codeOf(() => res.writeHead(200)), codeOf(() => res.write(5))];
    res.end(late.join());
  },
  refusals(req, res) {
    const attempts = [() => res.setHeader("a b", "c"), () => res.setHeader("a", "b\r\nc: d"), () => res.setHeader("a"),
      () => res.writeHead(42), () => res.writeHead(200, "a\r\nb")];
    res.writeHead(200, "OK", { "x-b": attempts.map(codeOf).join() }).end();
  },
  empty: (req, res) => res.writeHead(204).end("dropped"),
  zipped: (req, res) => res.writeHead(200, { "content-encoding": "gzip", "x-b": "as it is" }).end(gzipSync("zipped")),
  async large(req, res) {
    let refused = 0;
    res.setHeader("content-length", 64 * 65536 + 4);
    for (let i = 0; i < 64; i++) if (!res.write(Buffer.alloc(65536, 48 + (i % 10)))) await once(res, "drain", {}, refused++);
    res.end(String(refused > 0));
  },
  order(req, res) {
    for (const name of ["finish", "close"]) res.on(name, () => events.push(`${name} ${res.writableFinished}`));
    res.on("error", (error) => events.push(error.code));
    res.write("a", () => events.push("written"));
    setTimeout(() => res.end("b").write("c"), 1);
  },
  endless(req, res) {
    res.on("close", () => events.push(`left ${res.writableFinished}`)).write("first");
  },
  async enough(req, res) {
    for await (const chunk of req) if (chunk) break;
    res.writeHead(413, LAST).end("enough");
  },
  corrupt: (req, res) => pipeline(req, createGunzip(), text).catch((error) => res.writeHead(400, LAST).end(error.code)),
  refuse(req, res) {
    res.writeHead(413, LAST).end("refused");
    req.socket.destroy();
  },
  unread(req, res) {
    req.on("close", () => events.push(`closed ${req.aborted}`));
    res.end();
  },
  watched(req, res) {
    req.on("close", () => events.push(`closed ${req.aborted}`));
    res.write("first");
  },
  events: (req, res) => res.end(events.splice(0).sort().join()),
  broken(req, res) {
    res.write("part");
    setTimeout(() => res.destroy(), 20);
  },
  silent: (req, res) => res.setTimeout(10000, () => res.end()),
};

export const listener = (req, res) => routes[/\w+/.exec(req.url)[0]](req, res);

export async function callAll(port) {
  const open = (path, options) => http.request({ host: "127.0.0.1", port, path, ...options });
  const failure = async (emitter) => (await once(emitter, "error"))[0].code;
  const reply = async (req) => (await once(req, "response"))[0];
  async function read(req) {
    const res = await reply(req), body = await text(res), { headers } = res;
    return [res.statusCode, res.statusMessage, headers["set-cookie"], headers["x-a"], headers["x-b"], headers["content-encoding"],
      body.length > 200 ? [headers["content-length"], body.length, body.slice(-6)] : body, res.complete];
  }
  async function eventsSince() {
    for (let seen; ; await new Promise((resolve) => setTimeout(resolve, 5))) {
      if ((seen = await text(await reply(open("/events").end())))) return seen;
    }
  }
  const calls = {
    get: () => read(http.get(`http://us%20er:pw@127.0.0.1:${port}/echo?q=%C3%A9`, { headers: { "X-A": ["1", "2"] } })),
    post: () => read(open("/echo", { method: "post" }).end("Zoë")),
    async upload() {
      const req = open("/echo", { method: "PUT" });
      return (await Promise.all([read(req), pipeline(Readable.from(["a", "b", "c"]), req)]))[0];
    },
    head: () => read(open("/fields", { method: "HEAD" }).end()),
    ...Object.fromEntries(["fields", "refusals", "empty", "zipped", "large"].map((name) => [name, () => read(open(`/${name}`).end())])),
    order: async () => [await read(open("/order").end()), await eventsSince()],
    async leave() {
      const res = await reply(open("/endless").end());
      await once(res, "data");
      res.destroy();
      return eventsSince();
    },
    async aborted() {
      (await reply(open("/watched").end())).destroy();
      return eventsSince();
    },
    ...Object.fromEntries(["enough", "corrupt", "refuse"].map((name) =>
      [name, () => read(open(`/${name}`, { method: "POST" }).end("not gzip"))])),
    unread: async () => [await read(open("/unread", { method: "POST" }).end("body")), await eventsSince()],
    async flushed() {
      const req = open("/fields");
      req.flushHeaders();
      return [await read(req), req.end().writableEnded];
    },
    moved: () => read(Object.assign(open("/fields"), { path: "/empty" }).end()),
    broken: async () => failure((await reply(open("/broken").end())).resume()),
    async timeout() {
      const req = open("/silent", { timeout: 5 }).end();
      await once(req, "timeout");
      return failure(req.destroy());
    },
    signal: () => failure(open("/silent", { signal: AbortSignal.timeout(5) }).end()),
    invalid: () => [{ path: "/a b" }, { method: "a b" }, { protocol: "https:" }, { headers: { a: "\n" } }, { host: 5 }]
      .map((options) => codeOf(() => open("/", options))),
  };
  const results = {};
  for (const [name, call] of Object.entries(calls)) results[name] = await call();
  return JSON.stringify(results);
}
