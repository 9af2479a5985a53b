// A server for fetch() to talk to. The first segment of a path picks the route.
import http from "node:http";
import zlib from "node:zlib";
import { Readable, pipeline } from "node:stream";

const ENCODERS = { gzip: zlib.gzipSync, deflate: zlib.deflateSync, br: zlib.brotliCompressSync };
const MIB = Buffer.alloc(1 << 20, "x");

function* repeat(chunk, count) {
  while (count--) yield chunk;
}

// `state` has how many /hold requests have been `opened` and `closed`, and the `mostOpen` at once.
export function upstream() {
  const state = { opened: 0, closed: 0, mostOpen: 0 };
  const held = new Set();
  const routes = {
    async echo(request, response) {
      const chunks = [];
      for await (const chunk of request) chunks.push(chunk);
      const { method, url, headers } = request;
      response.end(JSON.stringify({ method, url, headers, body: Buffer.concat(chunks).toString() }));
    },
    mirror: (request, response) => request.pipe(response),
    status(request, response, status, query) {
      response.writeHead(Number(status), query.get("reason") ?? undefined, [...query].flat());
      response.end("body");
    },
    loop: (request, response, left) => response.writeHead(Number(left) ? 302 : 200, { location: left - 1 }).end(),
    // Level 1, so that a body which was encoded again would differ.
    encoded(request, response, coding, query) {
      const body = ENCODERS[coding](query.get("text").repeat(query.get("times") ?? 1), { level: 1 });
      response.writeHead(200, { "content-encoding": coding, "content-length": body.length }).end(body);
    },
    bomb(request, response) {
      response.writeHead(200, { "content-encoding": "gzip" });
      pipeline(Readable.from(repeat(zlib.gzipSync(MIB), 4096)), response, () => {});
    },
    mebibytes(request, response, count) {
      response.writeHead(200, { "content-length": count * MIB.length });
      pipeline(Readable.from(repeat(MIB, Number(count))), response, () => {});
    },
    // It ends only at /release. /hold/body sends the head and a first chunk before that.
    hold(request, response, part) {
      held.add(response.on("close", () => (held.delete(response), state.closed++)));
      state.opened++;
      state.mostOpen = Math.max(state.mostOpen, held.size);
      request.resume();
      if (part === "body") response.write("first");
    },
    release(request, response) {
      for (const each of held) each.end("last");
      held.clear();
      response.end();
    },
    state: (request, response) => response.end(JSON.stringify(state)),
    cut: (request, response, part) => (part ? response.write("first", () => request.socket.destroy()) : request.socket.destroy()),
  };
  const server = http.createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://upstream");
    const [, route, argument] = pathname.split("/");
    try {
      await routes[route](request, response, argument, searchParams);
    } catch {
      response.destroy();
    }
  });
  return Object.assign(server, { state });
}
