// WebSockets that a function or a program opens, and those over TLS.
import assert from "node:assert/strict";
import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import test from "node:test";
import tls from "node:tls";
import { host, succeeds } from "../host/support.mjs";
import { ROOT, WEFT, tempDir } from "../support/weft.mjs";
import { evaluate, project } from "../workers/support.mjs";
import { APP, CLOSE, PING, TEXT, closeBody, connect, echo, upstream } from "./websockets.mjs";

// Runs `steps` with `socket` open, and gives all its events.
const session = (url, protocols, steps = "") => `const socket = new WebSocket(${JSON.stringify(url)}, ${protocols}), events = [socket.readyState];
  socket.onopen = () => { events.push("open " + socket.protocol); ${steps} };
  socket.onmessage = ({ data }) => events.push(typeof data === "string" ? data : data.size ?? data.byteLength);
  socket.onerror = ({ error }) => events.push(error.message);
  const { code, reason, wasClean } = await new Promise((resolve) => (socket.onclose = resolve));
  const result = JSON.stringify([...events, [code, reason, wasClean, socket.readyState].join()]);`;
const FAILED = "1006,Failed to establish websocket connection,false,3";

test("a function as a client", async (t) => {
  const server = await host(t, { "weft.ini": "[open]\nallow-net = 127.0.0.1\nhost = 127.0.0.1, open.localhost\n", ...project("open", APP), ...project("shut", APP) });
  const port = await upstream(t, echo);
  const events = async (tenant, ...args) => JSON.parse(await evaluate(server, tenant, `{ ${session(...args)} return result }`));

  await t.test("it opens with a protocol, and gets what came with the 101", async () => {
    assert.deepEqual(await events("open", `ws://127.0.0.1:${port}/?sec-websocket-protocol=b&first=hi`, "['a', 'b']", "socket.send('é'); socket.send(new Uint8Array(300000)); socket.close(3000, 'done')"),
      [0, "open b", "hi", "é", 300000, "3000,done,true,3"]);
  });

  await t.test("a handshake that fails is an error, and then a close", async () => {
    const PREFIX = "Failed to establish the WebSocket connection:";
    const malformed = (cause) => `Failed to fetch (127.0.0.1:${port}: malformed response: ${cause})`;
    for (const [query, message] of [
      ["status=403", `${PREFIX} expected server to reply with HTTP status code 101 (switching protocols), but received 403 instead.`],
      ["sec-websocket-protocol=other", `${PREFIX} the server chose a protocol that was not offered.`],
      ["sec-websocket-accept=wrong", malformed("wrong Sec-WebSocket-Accept")],
      ["upgrade=h2c", malformed("the 101 is not an upgrade to WebSocket")],
      ["sec-websocket-extensions=permessage-deflate", malformed("a WebSocket extension that was not offered")],
    ]) assert.deepEqual(await events("open", `ws://127.0.0.1:${port}/?${query}`, "'a'"), [0, message, FAILED]);
  });

  await t.test("the outbound policy applies", async () => {
    assert.equal(await evaluate(server, "shut", `return (await next(new WebSocket("ws://127.0.0.1:${port}"), "error")).error.cause.code`), "EACCES");
  });

  await t.test("a function that opens sockets to itself is stopped as a loop", async (t) => {
    const target = `${`/pass/${server.port}`.repeat(12)}/echo`;
    assert.equal(await connect(t, server, "open", target), "500 Internal Server Error");
    await server.logged(/a loop: this server has fetched from itself 8 times in a row/);
  });

  await t.test("the constructor checks its arguments, and close() stops the handshake", async () => {
    for (const [args, cause] of [
      ["'nowhere'", "The url is invalid."],
      ["'ftp://a'", "The url scheme must be ws or wss."],
      ["'ws://a/#'", "The url fragment must be empty."],
      ["'ws://a', 'a b'", "The protocol header token is invalid."],
      ["'ws://a', ['a', 'b\\r\\n']", "One of the protocol header tokens is invalid."],
      ["'ws://a', ['a', 'a']", "The protocols header cannot have repeating values."],
    ]) assert.equal(await evaluate(server, "shut", `new WebSocket(${args})`), `SyntaxError: WebSocket Constructor: ${cause}`);
    assert.equal(await evaluate(server, "open", `const own = new WebSocket("http://127.0.0.1:${port}"); own.close();
      return [own.url, own.readyState, (await next(own, "close")).code]`), `["ws://127.0.0.1:${port}/",2,1006]`);
  });

  await t.test("a server's ping is answered, and its masked frame is refused", async (t) => {
    let heard;
    const rude = await upstream(t, (peer) => (peer.write(PING, "p"), peer.write(TEXT, "a", { masked: true }), (heard = peer.take(3))));
    const CAUSE = "Only a client's frames are masked, and all";
    assert.deepEqual(await events("open", `ws://127.0.0.1:${rude}`), [0, "open null", CAUSE, `1002,${CAUSE},false,3`]);
    assert.deepEqual(await heard, ["pong p", `close 1002 ${CAUSE}`, "gone"]);
  });

  await t.test("a socket ends with its request, after what it has sent", async (t) => {
    let heard;
    const quiet = await upstream(t, (peer) => (heard = peer.take(2)));
    const steps = `const { status, webSocket } = await fetch("http://127.0.0.1:${quiet}", { headers: { Upgrade: "websocket" } }); webSocket.accept(); webSocket.send("last"); return status`;
    assert.equal(await evaluate(server, "open", steps), "101");
    assert.deepEqual(await heard, ["last", "close 1001 The request that accepted this WebSocket has ended"]);
  });
});

test("TLS, as a server and from a program", async (t) => {
  const dir = tempDir(t);
  await succeeds(path.join(ROOT, "tests/support/make-certs"), [dir]);
  const [cert, key, ca] = ["good.pem", "key.pem", "ca.pem"].map((name) => path.join(dir, name));

  await t.test("a session moves with its connection", async (t) => {
    const server = await host(t, project("app", APP), ["--tls-cert", cert, "--tls-key", key]);
    const dial = () => tls.connect({ host: "127.0.0.1", port: server.port, servername: "localhost", ca: fs.readFileSync(ca) });
    for (let i = 0; i < 2; i++) {
      const peer = await connect(t, server, "app", "/echo", { dial });
      for (const text of ["short", "long".repeat(200000)]) assert.ok((await peer.ask(text)) === text);
      peer.write(CLOSE, closeBody(1000));
      assert.deepEqual(await peer.take(2), ["close 4000 manual", "gone"]);
    }
  });

  await t.test("a program follows the standard, and runs until its socket has closed", async (t) => {
    const serve = async (peer) => (peer.send(await peer.next()), peer.send(Buffer.alloc(3)), peer.write(CLOSE, closeBody(4001, "over")));
    const port = await upstream(t, serve, https.createServer({ cert: fs.readFileSync(cert), key: fs.readFileSync(key) }));
    const steps = "events.push(socket.binaryType); try { socket.close(1001) } catch ({ name }) { events.push(name) } socket.send('hello')";
    fs.writeFileSync(path.join(dir, "main.js"), `${session(`wss://127.0.0.1:${port}/?first=hi`, undefined, steps)} socket.send("ignored"); console.log(result);`);
    const events = async (env) => JSON.parse(await succeeds(WEFT, ["run", path.join(dir, "main.js")], { env }));
    assert.deepEqual(await events({ WEFT_CA_FILE: ca }), [0, "open ", "blob", "InvalidAccessError", "hi", "hello", 3, "4001,over,true,3"]);
    assert.equal((await events({})).at(-1), FAILED);
  });
});
