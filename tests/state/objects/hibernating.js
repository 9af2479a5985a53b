// A room whose sockets run each message that starts with "!" as code, and echo the others.
import { DurableObject } from "cloudflare:workers";

const VERSION = 0;
const AsyncFunction = (async () => {}).constructor;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const module = crypto.randomUUID();
let lives = 0;

export class Room extends DurableObject {
  life = `${module} ${++lives}`;
  seen = [];

  constructor(ctx, env) {
    super(ctx, env);
    console.log(`made ${ctx.id.name} in version ${VERSION}`);
    if (ctx.storage.kv.get("broken")) throw new Error("cannot start");
  }

  fetch(request) {
    const [client, server] = Object.values(new WebSocketPair());
    const tags = new URL(request.url).searchParams.getAll("tag");
    this.ctx.acceptWebSocket(server, tags);
    server.serializeAttachment({ name: tags[0], at: new Date(5) });
    return new Response(null, { status: 101, webSocket: client });
  }

  async webSocketMessage(socket, data) {
    if (data[0] !== "!") return socket.send(data);
    const steps = new AsyncFunction("socket", "ctx", "sleep", data.slice(1));
    const result = await steps.call(this, socket, this.ctx, sleep).catch((error) => `${error.name}: ${error.message}`);
    if (result === "throw") throw new Error("thrown by the handler");
    if (result !== undefined) socket.send(typeof result === "string" ? result : JSON.stringify(result));
  }

  async webSocketClose(socket, code, reason, wasClean) {
    const listed = () => this.ctx.getWebSockets().includes(socket);
    const before = listed();
    await sleep(5);
    console.log(`closed ${this.ctx.getTags(socket)}: ${code} ${reason} ${wasClean} ${before} ${listed()}`);
  }

  webSocketError(socket, error) {
    console.log(`failed ${this.ctx.getTags(socket)}: ${error.message}`);
  }
}

export default { fetch: (request, env) => env.ROOMS.getByName(new URL(request.url).pathname.slice(1)).fetch(request) };
