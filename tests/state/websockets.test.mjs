// WebSockets that a function serves: the protocol, the API, and handing an end on.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import test from "node:test";
import { ONE_INSTANCE, host } from "../host/support.mjs";
import { eventually, tempDir } from "../support/weft.mjs";
import { evaluate, project } from "../workers/support.mjs";
import { APP, BINARY, CLOSE, CONTINUATION, PING, PONG, TEXT, closeBody, connect, echo, frame, upstream } from "./websockets.mjs";

const ROOMS = { durable_objects: { bindings: [{ name: "ROOM", class_name: "Room" }] }, migrations: [{ tag: "1", new_sqlite_classes: ["Room"] }] };

test("WebSockets", async (t) => {
  const server = await host(t, {
    "weft.ini": "[old]\ncallers = front\n",
    ...project("old", APP),
    ...project("front", APP, [{ binding: "PEER", service: "old" }, { binding: "SELF", service: "front" }], ROOMS),
    ...project("new", APP, [], { compatibility_date: "2026-06-01" }),
  }, [...ONE_INSTANCE, "--allow-net", "127.0.0.1", "--data-dir", tempDir(t)]);
  const seen = (tenant, name, count = 1) => eventually(async () => {
    const lines = JSON.parse(await evaluate(server, tenant, "return seen")).filter((line) => line.startsWith(`${name} `));
    return lines.length === count && lines;
  });

  await t.test("messages come back whole at each boundary of the length field", async (t) => {
    const peer = await connect(t, server, "old");
    for (const size of [0, 125, 126, 4090, 65535, 65536, 65537, 700000]) {
      const bytes = randomBytes(size);
      assert.ok(bytes.equals(await peer.ask(bytes)), `${size} bytes`);
    }
    for (const text of ["", "\ufeffa\0é€😀", "€".repeat(100000)]) assert.ok((await peer.ask(text)) === text);
  });

  await t.test("the 101 has the function's headers, but agrees to no extension", async (t) => {
    const { head } = await connect(t, server, "old", "/echo", { headers: { Upgrade: "WebSocket", Connection: "keep-alive, upgrade", "Sec-WebSocket-Extensions": "permessage-deflate" } });
    assert.equal(head.replace(/Accept: .*/, "Accept"), "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept\r\nx-served: yes\r\n\r\n");
  });

  await t.test("a bad handshake is refused, and the function's end closes", async (t) => {
    const refusal = (options) => connect(t, server, "old", "/echo?name=refused", options);
    assert.equal(await refusal({ headers: { "Sec-WebSocket-Version": 8 } }), "426 Sec-WebSocket-Version must be 13");
    assert.deepEqual(await seen("old", "refused"), ["refused 1002 The handshake failed true 2"]);
    for (const key of [null, "short", `${"!".repeat(22)}==`]) assert.equal(await refusal({ headers: { "Sec-WebSocket-Key": key } }), "400 Missing or invalid Sec-WebSocket-Key");
    assert.equal(await refusal({ headers: { Connection: null } }), "400 Missing Upgrade: websocket or Connection: Upgrade");
    assert.equal(await refusal({ method: "PUT" }), "400 A WebSocket handshake must be a GET");
    assert.equal(await refusal({ headers: { "Content-Length": 1 }, early: "x" }), "400 A WebSocket handshake needs HTTP/1.1, and has no body");
    assert.equal(await refusal({ headers: { Upgrade: null } }), "500 Internal Server Error");
    await server.logged(/TypeError: Worker tried to return a WebSocket in a response to a request which did not contain/);
  });

  await t.test("frames that come with the request, in fragments or around pings make the same messages", async (t) => {
    const text = Buffer.from("a😀z");
    const early = Buffer.concat([frame(TEXT, text.subarray(0, 3), { fin: false }), frame(PING, "1"), frame(PING, "2"), frame(PONG, "unasked")]);
    const peer = await connect(t, server, "old", "/echo", { early });
    peer.write(CONTINUATION, "", { fin: false });
    peer.write(CONTINUATION, text.subarray(3));
    assert.deepEqual(await peer.take(3), ["pong 1", "pong 2", "a😀z"]);
  });

  await t.test("each breach of the protocol closes with its code, after the messages before it", async (t) => {
    const RESERVED = "1002 Reserved bit or opcode in a frame";
    const INVALID = "1007 Text is not valid UTF-8";
    const cases = [
      [frame(TEXT, "a", { masked: false }), "1002 Only a client's frames are masked, and all"],
      ...[1, 2, 4].map((rsv) => [frame(TEXT, "a", { rsv }), RESERVED]),
      ...[3, 7, 11, 15].map((opcode) => [frame(opcode), RESERVED]),
      [frame(PING, "x".repeat(126)), "1002 Malformed frame"],
      [frame(PING, "", { fin: false }), "1002 Malformed frame"],
      [Buffer.from("81fe00010000000061", "hex"), "1002 Malformed frame"],
      [frame(CONTINUATION, "a"), "1002 Fragments out of order"],
      [Buffer.concat([frame(TEXT, "a", { fin: false }), frame(BINARY, "b")]), "1002 Fragments out of order"],
      ...["80", "c0af", "e09f80", "eda080", "f08f8080", "f4908080", "f5808080", "e282"].map((hex) => [frame(TEXT, Buffer.from(hex, "hex")), INVALID]),
      [frame(TEXT, Buffer.from("eda0", "hex"), { fin: false }), INVALID],
      [frame(CLOSE, closeBody(1000, Buffer.of(0xe2))), INVALID],
      ...[Buffer.of(3), ...[0, 999, 1004, 1005, 1006, 1015, 2999, 5000].map((code) => closeBody(code))].map((body) => [frame(CLOSE, body), "1002 Invalid close code"]),
      [Buffer.from("82ff00000000020000010000000061", "hex"), "1009 Message is too large"],
    ];
    for (const [bytes, close] of cases) {
      const peer = await connect(t, server, "old");
      peer.socket.write(bytes);
      assert.deepEqual(await peer.take(2), [`close ${close}`, "gone"], bytes.toString("hex"));
    }
    const peer = await connect(t, server, "old", "/echo?name=breach");
    peer.socket.write(Buffer.concat([frame(TEXT, "!seen.push('breach after this')"), frame(3)]));
    assert.deepEqual(await seen("old", "breach", 3), ["breach after this", `breach error ${RESERVED.slice(5)}`, `breach ${RESERVED} false 3`]);
  });

  await t.test("a close is answered by the script, or from the flag's date for it", async (t) => {
    for (const [tenant, body, reply, event] of [
      ["old", closeBody(3001, "é"), "close 4000 manual", "3001 é true 2"],
      ["new", closeBody(3001, "é"), "close 3001 é", "3001 é true 3"],
      ["new", "", "close", "1005  true 3"],
    ]) {
      const name = `close${body.length}`;
      const peer = await connect(t, server, tenant, `/echo?name=${name}`);
      peer.socket.end(Buffer.concat([frame(CLOSE, body), frame(TEXT, "too late")]));
      assert.deepEqual(await peer.take(2), [reply, "gone"]);
      assert.deepEqual(await seen(tenant, name), [`${name} ${event}`]);
    }
  });

  await t.test("after its own close a script still gets messages, and then the answer", async (t) => {
    const peer = await connect(t, server, "old", "/echo?name=own");
    assert.equal(await peer.ask("!socket.close(1000, 'é'.repeat(70))"), `close 1000 ${"é".repeat(61)}`);
    peer.send("!try { socket.send('') } catch (error) { seen.push(`own ${socket.readyState} ${error}`) }");
    peer.write(CLOSE, closeBody(1000));
    assert.equal(await peer.next(), "gone");
    assert.deepEqual(await seen("old", "own", 2), ["own 2 TypeError: Can't call WebSocket send() after close().", "own 1000  true 3"]);
  });

  await t.test("a client that vanishes is a close with 1006", async (t) => {
    (await connect(t, server, "old", "/echo?name=cut")).socket.resetAndDestroy();
    assert.deepEqual(await seen("old", "cut"), ["cut 1006 WebSocket disconnected without sending Close frame. false 3"]);
  });

  await t.test("a listener that throws closes its socket, and no later message is delivered", async (t) => {
    const peer = await connect(t, server, "old", "/echo?name=threw");
    assert.equal(await peer.ask("!socket.onmessage = ({ data }) => { throw new RangeError(data) }; return 'set'"), "set");
    peer.socket.write(Buffer.concat([frame(TEXT, "first"), frame(TEXT, "second")]));
    assert.deepEqual(await peer.take(2), ["close 1011 A listener threw an exception", "gone"]);
    assert.deepEqual(await seen("old", "threw", 2), ["threw error A listener threw an exception", "threw 1011 A listener threw an exception false 3"]);
    await server.logged(/Uncaught RangeError: first/);
    assert.doesNotMatch(server.log, /RangeError: second/);
  });

  await t.test("bytes are a Blob from the flag's date, unless binaryType says otherwise", async (t) => {
    for (const [tenant, kinds] of [["old", "ArrayBuffer Blob"], ["new", "Blob ArrayBuffer"]]) {
      const peer = await connect(t, server, tenant);
      peer.send(`!const kind = async () => (await next(socket, "message")).data.constructor.name, first = await kind();
        socket.binaryType = first === "Blob" ? "arraybuffer" : "blob"; socket.binaryType = "other"; return first + " " + await kind()`);
      assert.deepEqual(await peer.ask(Buffer.of(1)), Buffer.of(1));
      peer.send(Buffer.of(2));
      assert.deepEqual(new Set((await peer.take(2)).map(String)), new Set(["\x02", kinds]));
    }
  });

  await t.test("another request's code may send on a socket", async (t) => {
    const peers = [await connect(t, server, "new"), await connect(t, server, "new")];
    assert.equal(await evaluate(server, "new", "for (const each of all) each.send('to all'); return 'sent'"), "sent");
    for (const peer of peers) assert.equal(await peer.next(), "to all");
  });

  await t.test("a request may accept its end after it has answered, and misses no message", async (t) => {
    const port = await upstream(t, echo);
    for (const [code, result] of [
      [`return (await fetch("http://127.0.0.1:${port}")).text()`, "plain"],
      ["await sleep(10); await sleep(10); return 'slept'", "slept"],
      ["await new Promise((resolve) => setInterval(resolve, 10)); return 'ticked'", "ticked"],
    ]) {
      const peer = await connect(t, server, "old", `/late?code=${encodeURIComponent(code)}`);
      for (const text of ["early", "later"]) assert.equal(await peer.ask(text), `${result} ${text}`);
    }
  });

  await t.test("what a close handler has begun is not cut off", async (t) => {
    const port = await upstream(t, echo);
    const peer = await connect(t, server, "new");
    assert.equal(await peer.ask(`!socket.onclose = async () => seen.push("late " + await (await fetch("http://127.0.0.1:${port}")).text()); return "set"`), "set");
    peer.write(CLOSE);
    assert.deepEqual(await seen("new", "late"), ["late plain"]);
  });

  await t.test("misuse throws what workerd throws", async () => {
    const PAIR = "const pair = new WebSocketPair(), [a, b] = Object.values(pair), upgrade = { status: 101, webSocket: a };";
    const UNACCEPTED = "TypeError: You must call one of accept() or state.acceptWebSocket() on this WebSocket before sending messages.";
    for (const [code, expected] of [
      ["return [Object.keys(pair), a.readyState, a.url, a.protocol, a.extensions, a.bufferedAmount, WebSocket.READY_STATE_CLOSING, a.CLOSED, a instanceof EventTarget]", '[["0","1"],1,null,"","",0,2,3,true]'],
      ["a.send('')", UNACCEPTED],
      ["a.close()", UNACCEPTED],
      ...[999, 1004, 1005, 1006, 1015, 5000].map((code) => [`a.close(${code})`, `InvalidAccessError: Invalid WebSocket close code: ${code}.`]),
      ["a.close(undefined, 'why')", "InvalidAccessError: If you specify a WebSocket close reason, you must also specify a code."],
      ["a.close(1000, 'é'.repeat(62))", "SyntaxError: WebSocket close reason must not be longer than 123 bytes when UTF-8 encoded."],
      ["new Response(null, { status: 101 })", "RangeError: without a webSocket, a Response's status must be from 200 to 599, not 101"],
      ["new Response(null, { status: 101, webSocket: {} })", "TypeError: a Response's webSocket must be a WebSocket"],
      ["new Response('body', upgrade)", "TypeError: a Response with the status 101 cannot have a body"],
      ["new Response(null, upgrade).clone()", "TypeError: Cannot clone a response to a WebSocket handshake."],
      ["return [new Response().webSocket, new Response(null, new Response(null, upgrade)).webSocket === a]", "[null,true]"],
      ["const none = a.deserializeAttachment(); a.serializeAttachment(new Set([1])); return [none, ...a.deserializeAttachment()]", "[null,1]"],
      ["try { a.serializeAttachment('x'.repeat(16384)) } catch ({ message }) { return message.slice(0, 59) }", "A WebSocket 'attachment' cannot be larger than 16384 bytes."],
      ["a.accept(); a.accept(); a.send(1); a.send('\\ud800'); b.accept(); return [(await next(b, 'message')).data, (await next(b, 'message')).data]", '["1","\ufffd"]'],
      ["const { code, reason, wasClean } = new CloseEvent('close', { code: 65537, wasClean: 1 }); return [code, reason, wasClean]", '[1,"",true]'],
    ]) assert.equal(await evaluate(server, "new", PAIR + code), expected, code);
  });

  await t.test("an end is passed or pumped from a service, an object or another server", async (t) => {
    const port = await upstream(t, echo);
    const big = randomBytes(600000);
    for (const route of ["pass/PEER", "pump/PEER", "pump/SELF/pass/PEER", "pass/ROOM", "pump/ROOM", `pass/${port}`, `pump/${port}`, `pump/PEER/pass/${port}`]) {
      const peer = await connect(t, server, "front", `/${route}/echo`);
      const numbers = Array.from({ length: 100 }, (_, i) => String(i));
      assert.equal(peer.head.includes("x-passed"), route.startsWith("pass"), route);
      for (const message of [big, ...numbers]) peer.send(message);
      assert.ok(big.equals(await peer.next()), route);
      assert.deepEqual(await peer.take(100), numbers, route);
      peer.write(CLOSE, closeBody(3000, "bye"));
      assert.deepEqual(await peer.take(2), [route.endsWith(port) ? "close 3000 bye" : "close 4000 manual", "gone"], route);
    }
  });

  await t.test("an end that is dropped on the way is closed", async (t) => {
    assert.equal(await connect(t, server, "front", "/drop/PEER/echo?name=dropped"), "200 dropped");
    assert.deepEqual(await seen("old", "dropped"), ["dropped 1001  true 2"]);
  });

  await t.test("an object's messages keep their order and their bytes behind its writes, and a reset closes", async (t) => {
    const peer = await connect(t, server, "front", "/pass/ROOM/echo");
    peer.send("!const bytes = Uint8Array.of(1); socket.send('before'); ctx.storage.put('k', 1); socket.send(bytes); bytes[0] = 2; return 'after'");
    assert.deepEqual(await peer.take(3), ["before", Buffer.of(1), "after"]);
    assert.equal(await peer.ask("!ctx.storage.put('k', 2); socket.send('unconfirmed'); ctx.abort()").then((event) => event.replace(/101[12]/, "N")), "close N The Durable Object has been reset");
  });

  await t.test("every connection has been counted, and none is left", async () => {
    await server.reaches("websockets_open", 0);
    assert.equal(await server.metric('websockets_total{tenant="front",role="client"}'), 2);
    assert.equal(await server.metric('websocket_messages_total{tenant="new",direction="in"}'), 4);
  });
});
