// Echoes on a WebSocket, where a text that starts with "!" is run as the body of an async function. So is a POST.
import { DurableObject } from "cloudflare:workers";

const AsyncFunction = (async () => {}).constructor;
const all = new Set();
const seen = [];
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const next = (socket, type) => new Promise((resolve) => socket.addEventListener(type, resolve, { once: true }));
const show = (result) => (typeof result === "string" ? result : JSON.stringify(result));

function run(code, socket, env, ctx) {
  const steps = new AsyncFunction("socket", "env", "ctx", "all", "seen", "sleep", "next", code);
  return steps(socket, env, ctx, all, seen, sleep, next).then(show, (error) => `${error.name}: ${error.message}`);
}

function serve(request, env, ctx) {
  const [client, socket] = new WebSocketPair();
  const name = new URL(request.url).searchParams.get("name");
  socket.accept();
  all.add(socket);
  socket.onmessage = async ({ data }) => {
    const result = data[0] === "!" && typeof data === "string" ? await run(data.slice(1), socket, env, ctx) : data;
    if (result !== undefined) socket.send(result);
  };
  socket.onerror = ({ error }) => name && seen.push(`${name} error ${error.message}`);
  socket.onclose = ({ code, reason, wasClean }) => {
    all.delete(socket);
    if (name) seen.push(`${name} ${code} ${reason} ${wasClean} ${socket.readyState}`);
    socket.close(4000, "manual");
  };
  return new Response(null, { status: 101, webSocket: client, headers: { "x-served": "yes", "sec-websocket-extensions": "none" } });
}

// Answers at once, and accepts once the code in the query has run.
function serveLate(code, env, ctx) {
  const [client, socket] = new WebSocketPair();
  run(code, socket, env, ctx).then((result) => {
    socket.accept();
    socket.onmessage = ({ data }) => socket.send(`${result} ${data}`);
  });
  return new Response(null, { status: 101, webSocket: client });
}

function pump(response) {
  const [client, near] = new WebSocketPair();
  for (const [from, to] of [[near, response.webSocket], [response.webSocket, near]]) {
    from.accept({ allowHalfOpen: true });
    from.onmessage = ({ data }) => to.send(data);
    from.onclose = ({ code, reason }) => to.close(code === 1006 ? 4006 : code, reason);
  }
  return new Response(null, { status: 101, webSocket: client });
}

export class Room extends DurableObject {
  fetch(request) {
    return serve(request, this.env, this.ctx);
  }
}

export default {
  // A path is a list of steps, such as /pass/PEER/echo: how to hand a socket on, and whom to ask for it.
  async fetch(request, env, ctx) {
    if (request.method === "POST" && !request.headers.has("upgrade")) return new Response(await run(await request.text(), null, env, ctx));
    const url = new URL(request.url);
    const [, how, whom, ...rest] = url.pathname.split("/");
    if (how === "echo") return serve(request, env, ctx);
    if (how === "late") return serveLate(url.searchParams.get("code"), env, ctx);
    url.pathname = rest.join("/");
    const target = whom === "ROOM" ? env.ROOM.getByName("room") : env[whom];
    const response = await (target ? target.fetch(url, request) : fetch(`http://127.0.0.1:${whom}${url.pathname}${url.search}`, request));
    if (!response.webSocket) return response;
    if (how === "pump") return pump(response);
    if (how === "drop") return new Response("dropped");
    const copy = new Response(response.body, response);
    copy.headers.append("x-passed", whom);
    return copy;
  },
};
