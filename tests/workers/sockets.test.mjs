// cloudflare:sockets, in a function.
import assert from "node:assert/strict";
import { test } from "node:test";
import { host } from "../host/support.mjs";
import { startPeers } from "../node/socket-peers.mjs";

// Each runs in the function, which has `at`, `send`, `text` and `why`; and is followed by what it must give.
/* global connect, at, send, text, why */
const CASES = {
  "strings and bytes go out, and the peer's end closes the socket": [async () => {
    const socket = connect(`127.0.0.1:${at("echo").port}`), { remoteAddress } = await socket.opened;
    await (await send(socket, "é", Uint8Array.of(33).buffer, new DataView(Uint8Array.of(0, 63).buffer, 1))).close();
    return [remoteAddress === `127.0.0.1:${at("echo").port}`, await text(socket), await socket.closed, socket.secureTransport];
  }, [true, "é!?", null, "off"]],

  "without allowHalfOpen nothing can be written after the peer's end": [async () => {
    const [whole, half] = [false, true].map((allowHalfOpen) => connect(at("greeter"), { allowHalfOpen }));
    const texts = await Promise.all([whole, half].map(text));
    await (await send(half, "[late]")).close();
    await half.closed;
    return [texts, await why(send(whole, "x"))];
  }, [["hello", "hello"], "This socket has been closed."]],

  "close() sends what is queued, and ends a read": [async () => {
    const socket = connect(at("greeter"), { allowHalfOpen: true }), writer = socket.writable.getWriter();
    for (const part of ["[a", "b", "c]"]) writer.write(part);
    await socket.close();
    while (!(await text(connect(at("report")))).includes("[abc]"));
    const silent = connect(at("silent")), read = silent.readable.getReader().read();
    await silent.opened;
    await silent.close();
    return [(await read).done, await why(writer.write("x"))];
  }, [true, "This socket has been closed."]],

  "writes keep their order whether or not they are queued, and close() loses none that is done": [async () => {
    const socket = connect(at("echo")), writer = socket.writable.getWriter(), echoed = text(socket), encoder = new TextEncoder();
    const parts = Array.from({ length: 60 }, (_, i) => `${i},`.repeat(i % 7 ? 1 : 20000));
    await socket.opened;
    for (const [i, part] of parts.entries()) {
      const written = writer.write(i % 5 ? encoder.encode(part) : part);
      if (i % 11 === 0) await written;
    }
    await writer.close();
    const last = connect(at("greeter"), { allowHalfOpen: true }), piece = new Uint8Array(60000).fill(120), sender = last.writable.getWriter();
    await text(last);
    for (let i = 0; i < 3; i++) await sender.write(piece);
    await last.close();
    while (!(await text(connect(at("report")))).includes("x".repeat(180000)));
    return [(await echoed) === parts.join(""), await why(writer.write(piece))];
  }, [true, "cannot write: the WritableStream is closed"]],

  "a reader may bring its own buffer": [async () => {
    const reader = connect(at("greeter")).readable.getReader({ mode: "byob" }), lengths = [];
    for (let read; !(read = await reader.read(new Uint8Array(3))).done;) lengths.push(read.value.length);
    return lengths;
  }, [3, 2]],

  "a refused connection fails opened, closed and both streams": [async () => {
    const socket = connect(at("closed"));
    return (await Promise.all([socket.opened, socket.closed, text(socket), send(socket, "x")].map(why))).map((message) => /refused/.test(message));
  }, [true, true, true, true]],

  "TLS checks the chain, the dates and the name": [async () => {
    const secure = (name) => connect(at(name), { secureTransport: "on" }), good = secure("tlsEcho");
    await (await send(good, "sealed")).close();
    const faults = await Promise.all(["expired", "wrongName", "selfSigned"].map((name) => why(secure(name).opened)));
    return [await text(good), ...faults.map((message) => message.split(": ")[1])];
  }, ["sealed", "certificate has expired", "IP address mismatch", "self-signed certificate"]],

  "TLS that is cut short is an error": [async () => why(text(connect(at("tlsCutter"), { secureTransport: "on" }))),
    "Network connection lost: TLS ended without a close_notify."],

  "startTls() gives a new socket, and closes the old": [async () => {
    const upgrade = async (command, options) => {
      const plain = connect(at("starttls"), { secureTransport: "starttls" });
      (await send(plain, command)).releaseLock();
      await plain.readable.getReader().read();
      return [plain, plain.startTls(options)];
    };
    const [plain, secure] = await upgrade("STARTTLS");
    await (await send(secure, "secret")).close();
    const [, misnamed] = await upgrade("STARTTLS", { expectedServerHostname: "other.test" }), [, injected] = await upgrade("INJECT");
    const faults = await Promise.all([misnamed.opened, text(injected)].map(why));
    return [await text(secure), await plain.closed, plain.upgraded, secure.secureTransport, ...faults.map((message) => message.split(": ").at(-1))];
  }, ["secret", null, true, "on", "hostname mismatch", "wrong version number"]],

  "bad arguments throw at once": [async () => Promise.all([
    () => connect("127.0.0.1"), () => connect("127.0.0.1:65536"), () => connect({ ...at("echo"), hostname: "a b" }),
    () => connect(at("echo"), { secureTransport: "yes" }), () => connect(at("echo")).startTls(),
  ].map((attempt) => why((async () => attempt())()))), [
    "Specified address is missing port.", "Specified address could not be parsed.", "Specified address could not be parsed.",
    "Unsupported value in secureTransport socket option: yes",
    "The `secureTransport` socket option must be set to 'starttls' for startTls to be used.",
  ]],
};

test("cloudflare:sockets", async (t) => {
  const { ports, caFile } = await startPeers(t);
  const source = `import { connect } from "cloudflare:sockets";
    const ports = ${JSON.stringify(ports)}, at = (name) => ({ hostname: "127.0.0.1", port: ports[name] });
    const text = (socket) => new Response(socket.readable).text();
    const why = (promise) => promise.then(() => "no error", (error) => error.message);
    async function send(socket, ...chunks) {
      const writer = socket.writable.getWriter();
      for (const chunk of chunks) await writer.write(chunk);
      return writer;
    }
    const cases = [${Object.values(CASES).map(([run]) => run)}];
    export default { fetch: async (request) => Response.json(await cases[new URL(request.url).pathname.slice(1)]()) };`;
  const server = await host(t, { "app.js": source }, ["--allow-net", "127.0.0.1"], { threads: 1, env: { WEFT_CA_FILE: caFile } });
  for (const [index, [name, [, expected]]] of Object.entries(CASES).entries()) {
    await t.test(name, async () => assert.equal(await server.get("app", `/${index}`), `200 ${JSON.stringify(expected)}`, server.log));
  }
  assert.doesNotMatch(server.log, /Uncaught/);
});
