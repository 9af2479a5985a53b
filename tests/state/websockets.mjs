// One side of a WebSocket, frame by frame, so that tests can also send what no library would.
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import { listen } from "../support/weft.mjs";

export const [CONTINUATION, TEXT, BINARY, CLOSE, PING, PONG] = [0, 1, 2, 8, 9, 10];
export const APP = fs.readFileSync(new URL("websockets/app.js", import.meta.url), "utf8");

const acceptOf = (key) => createHash("sha1").update(`${key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`).digest("base64");
export const closeBody = (code, reason = "") => Buffer.concat([Buffer.of(code >> 8, code & 255), Buffer.from(reason)]);

export function frame(opcode, data = "", { fin = true, rsv = 0, masked = true } = {}) {
  const payload = Buffer.from(data);
  const extra = payload.length > 0xffff ? 8 : payload.length > 125 ? 2 : 0;
  const head = Buffer.alloc(2 + extra);
  head[0] = (fin << 7) | (rsv << 4) | opcode;
  head[1] = (masked << 7) | (extra === 8 ? 127 : extra ? 126 : payload.length);
  if (extra) head.writeUIntBE(payload.length, head.length - Math.min(extra, 6), Math.min(extra, 6));
  // A mask of zeroes is as valid as any, and spares long messages the loop.
  const mask = !masked ? Buffer.alloc(0) : payload.length > 0x10000 ? Buffer.alloc(4) : randomBytes(4);
  if (mask.some(Boolean)) payload.forEach((byte, i) => (payload[i] = byte ^ mask[i & 3]));
  return Buffer.concat([head, mask, payload]);
}

export class Peer {
  #chunks = [];
  #size = 0;
  #needed = 2;
  #events = [];
  #wake = () => {};

  constructor(socket, isClient, first) {
    Object.assign(this, { socket, isClient });
    this.#add(first);
    socket.setNoDelay().on("error", () => {});
    socket.on("data", (chunk) => this.#add(chunk)).on("close", () => this.#push("gone")).on("end", () => socket.end()).resume();
  }

  #push(event) {
    this.#events.push(event);
    this.#wake();
  }

  #add(chunk) {
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    if (this.#size < this.#needed) return;
    let bytes = Buffer.concat(this.#chunks);
    while (bytes.length >= (this.#needed = 2)) {
      const extra = { 126: 2, 127: 8 }[bytes[1] & 127] ?? 0;
      const start = 2 + extra + (bytes[1] & 128 ? 4 : 0);
      if (bytes.length < (this.#needed = start)) break;
      const length = extra ? bytes.readUIntBE(2 + extra - Math.min(extra, 6), Math.min(extra, 6)) : bytes[1] & 127;
      if (bytes.length < (this.#needed = start + length)) break;
      const payload = bytes.subarray(start, start + length);
      if (bytes[1] & 128) payload.forEach((byte, i) => (payload[i] = byte ^ bytes[start - 4 + (i & 3)]));
      this.#push(bytes[0] >> 4 !== 8 || bytes[1] >> 7 === Number(this.isClient) ? "a bad frame" : Peer.#describe(bytes[0] & 15, payload));
      bytes = bytes.subarray(start + length);
    }
    [this.#chunks, this.#size] = [[bytes], bytes.length];
  }

  static #describe(opcode, payload) {
    if (opcode === CLOSE) return payload.length ? `close ${payload.readUInt16BE()} ${payload.subarray(2)}`.trim() : "close";
    return opcode === BINARY ? payload : opcode === TEXT ? String(payload) : `${opcode === PING ? "ping" : "pong"} ${payload}`;
  }

  // A text, a Buffer, "ping DATA", "pong DATA", "close CODE REASON", or "gone" once the connection has ended.
  async next() {
    while (!this.#events.length) await new Promise((resolve) => (this.#wake = resolve));
    return this.#events.shift();
  }

  async take(count) {
    const events = [];
    while (events.length < count) events.push(await this.next());
    return events;
  }

  write(opcode, data, options) {
    return this.socket.write(frame(opcode, data, { masked: this.isClient, ...options }));
  }

  send(data) {
    return this.write(typeof data === "string" ? TEXT : BINARY, data);
  }

  ask(data) {
    this.send(data);
    return this.next();
  }
}

// Gives a Peer, which has the `head` of the 101; or else the whole refusal as text. `early` follows the request at once.
export async function connect(t, server, tenant, target = "/echo", { headers, method = "GET", early = "", dial } = {}) {
  const socket = dial?.() ?? net.connect(server.port, "127.0.0.1");
  const key = randomBytes(16).toString("base64");
  const all = { Host: `${tenant}.localhost`, Upgrade: "websocket", Connection: "Upgrade", "Sec-WebSocket-Key": key, "Sec-WebSocket-Version": 13, ...headers };
  const lines = Object.entries(all).filter(([, value]) => value !== null).map(([name, value]) => `${name}: ${value}\r\n`);
  t.after(() => socket.destroy());
  socket.write(Buffer.concat([Buffer.from(`${method} ${target} HTTP/1.1\r\n${lines.join("")}\r\n`), Buffer.from(early)]));
  let bytes = Buffer.alloc(0);
  while (!bytes.includes("\r\n\r\n")) bytes = Buffer.concat([bytes, socket.read() ?? (await once(socket, "readable"), Buffer.alloc(0))]);
  const end = bytes.indexOf("\r\n\r\n") + 4;
  const head = bytes.toString("latin1", 0, end);
  if (!head.startsWith("HTTP/1.1 101")) return socket.destroy(), `${head.slice(9, 12)} ${bytes.subarray(end)}`.trim();
  if (/^Sec-WebSocket-Accept: (.*)\r$/im.exec(head)?.[1] !== acceptOf(key)) throw new Error(`wrong accept in ${head}`);
  return Object.assign(new Peer(socket, true, bytes.subarray(end)), { head });
}

// A server that calls `serve(peer, request)` for each handshake. Its query may set headers of the 101, and `first`, a text that follows at once.
export function upstream(t, serve, server = http.createServer()) {
  server.on("request", (request, response) => response.end("plain"));
  server.on("upgrade", (request, socket, first) => {
    const { first: text, status, ...extra } = Object.fromEntries(new URL(request.url, "http://a").searchParams);
    if (status) return socket.end(`HTTP/1.1 ${status} No\r\nContent-Length: 2\r\n\r\nno`);
    const headers = { upgrade: "websocket", connection: "upgrade", "sec-websocket-accept": acceptOf(request.headers["sec-websocket-key"]), ...extra };
    const head = `HTTP/1.1 101 Switching Protocols\r\n${Object.entries(headers).map((pair) => `${pair.join(": ")}\r\n`).join("")}\r\n`;
    socket.write(Buffer.concat([Buffer.from(head), text ? frame(TEXT, text, { masked: false }) : Buffer.alloc(0)]));
    serve(new Peer(socket, false, first), request);
  });
  return listen(t, server);
}

export async function echo(peer) {
  for (let event; (event = await peer.next()) !== "gone"; ) {
    const [, code, reason] = /^close ?(\d*) ?(.*)/.exec(Buffer.isBuffer(event) ? "" : event) ?? [];
    if (code === undefined) peer.send(event);
    else peer.write(CLOSE, code ? closeBody(Number(code), reason) : "");
  }
}
