// What a user of node:net and node:tls sees. sockets.test.mjs runs this in weft and in Node, and compares.
import { AsyncLocalStorage } from "node:async_hooks";
import { Buffer } from "node:buffer";
import { createPrivateKey } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import { Duplex } from "node:stream";
import tls from "node:tls";

const host = "127.0.0.1";
const EVENTS = ["connect", "ready", "secureConnect", "end", "finish", "timeout"];
const brief = (error) => ({ name: error.name, code: error.code, syscall: error.syscall });

// Every event up to 'close', with the data joined.
function story(socket) {
  const told = [];
  let text = "";
  for (const event of EVENTS) socket.on(event, () => told.push(event));
  socket.on("data", (chunk) => (text += chunk)).on("error", (error) => told.push(brief(error)));
  return new Promise((resolve) => socket.on("close", (hadError) => resolve({ told, text, hadError, state: socket.readyState })));
}

const outcome = (socket) => once(socket, "secureConnect").then(() => socket.destroy() && [socket.authorized, socket.authorizationError], brief);

function thrown(action) {
  try {
    return action();
  } catch (error) {
    return brief(error);
  }
}

// A seeded generator, so that both runtimes get the same inputs.
let seed = 14;
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
const pick = (list) => list[below(list.length)];
const joined = (count, parts, separator) => Array.from({ length: count }, () => pick(parts)).join(separator);

async function echoed(socket, size) {
  const bytes = Buffer.alloc(size, "0123456789abcdefg"), chunks = [];
  const accepted = socket.write(bytes);
  socket.end().on("data", (chunk) => chunks.push(chunk));
  await once(socket, "close");
  return [accepted, Buffer.concat(chunks).equals(bytes), socket.bytesRead, socket.bytesWritten];
}

export const casesFor = ({ ports, pem }, secure = { host, ca: pem.ca }) => ({
  "what is written before the connection is sent after it": () => story(net.connect(ports.echo, host).setNoDelay().setKeepAlive(true, 5000).end("é")),
  "the peer's end ends the socket": () => story(net.connect({ host, port: String(ports.greeter) })),
  "a half-open socket writes after the peer's end": () => {
    const socket = net.connect({ host, port: ports.greeter, allowHalfOpen: true });
    return story(socket.on("end", () => setTimeout(() => socket.end("late"))));
  },
  "a refused connection names its address": async () => {
    const socket = net.connect(ports.closed, host), [told, [error]] = await Promise.all([story(socket), once(socket, "error")]);
    return [told, { ...error, message: error.message }];
  },
  "a reset is an error": () => {
    const socket = net.connect(ports.resetter, host, () => socket.write("x"));
    return story(socket);
  },
  "a timeout leaves the socket open": async () => {
    const socket = net.connect({ host, port: ports.echo, timeout: 20 });
    await once(socket, "connect");
    return story(socket.once("timeout", () => socket.setTimeout(0).end("still")));
  },
  "a signal destroys the socket": () => {
    const controller = new AbortController();
    return story(net.connect({ host, port: ports.silent, signal: controller.signal }, () => controller.abort()));
  },
  "addresses are known once it is connected": async () => {
    const socket = net.Socket(), look = () => [socket.pending, socket.readyState, socket.remoteAddress, socket.remoteFamily, socket.remotePort];
    const seen = [look(), socket.address()];
    await once(socket.connect({ host: "localhost", port: ports.silent, family: 4 }), "connect");
    seen.push(look(), socket.localAddress, socket.localPort === socket.address().port && socket.localPort > 0);
    return socket.destroy() && seen;
  },
  "a closed socket can connect again": async () => {
    const socket = new net.Socket();
    return [await story(socket.connect(ports.greeter, host)), await story(socket.connect(ports.echo, host).end("again"))].map(({ text }) => text);
  },
  "a write that was acknowledged outlives destroy()": async () => {
    const socket = net.connect(ports.greeter, host, () => socket.write("[parting]", () => socket.destroy()));
    await once(socket, "close");
    while (!(await story(net.connect(ports.report, host))).text.includes("[parting]"));
    return true;
  },
  "a lookup function chooses the address": () =>
    story(net.connect({ host: "chosen.invalid", port: ports.greeter, family: 4, lookup: (_name, _options, done) => done(null, host, 4) })),
  "onread fills the user's buffer": async () => {
    const pieces = [], onread = { buffer: Buffer.alloc(2), callback: (count, buffer) => void pieces.push(buffer.toString("latin1", 0, count)) };
    await once(net.connect({ host, port: ports.greeter, onread }), "close");
    return pieces;
  },
  "events have the store of the code that connected": () => {
    const storage = new AsyncLocalStorage(), socket = storage.run("opener", () => net.connect(ports.greeter, host));
    return new Promise((resolve) => socket.on("data", () => resolve(storage.getStore())));
  },
  "megabytes come back whole": () => echoed(net.connect(ports.echo, host), 3 << 20),
  "bad arguments throw": () =>
    [{ port: undefined }, { port: 65536 }, { port: "" }, { port: null }, { host: "localhost", lookup: 1 }, { localAddress: "x" }]
      .map((options) => thrown(() => net.connect({ host, port: ports.echo, ...options }))),

  "TLS carries data both ways": () => echoed(tls.connect(ports.tlsEcho, secure), 1 << 20),
  "TLS ends as TCP does": () => story(tls.connect({ ...secure, port: ports.tlsEcho }).end("é")),
  "a certificate that is not to be trusted is refused": () => Promise.all([
    tls.connect(ports.tlsEcho, host),
    ...[ports.expired, ports.wrongName, ports.selfSigned].map((port) => tls.connect(port, secure)),
    tls.connect(ports.tlsEcho, { ...secure, servername: "other.test" }),
    tls.connect(ports.tlsEcho, { ...secure, ca: pem["self-signed"] }),
    ...[undefined, null, 0, "false"].map((rejectUnauthorized) => tls.connect(ports.selfSigned, { ...secure, rejectUnauthorized })),
  ].map(outcome)),
  "rejectUnauthorized: false says what was wrong": () =>
    Promise.all([ports.selfSigned, ports.wrongName].map((port) => outcome(tls.connect(port, { ...secure, rejectUnauthorized: false })))),
  "checkServerIdentity has the last word on the name": () => Promise.all([
    tls.connect(ports.wrongName, { ...secure, checkServerIdentity: () => undefined }),
    tls.connect(ports.selfSigned, { ...secure, checkServerIdentity: () => undefined }),
    tls.connect(ports.tlsEcho, { ...secure, checkServerIdentity: (name, { subject }) => Object.assign(new Error(), { code: name + subject.CN }) }),
  ].map(outcome)),
  "the server sees the name, the protocol and the client's certificate": async () => {
    const key = createPrivateKey(pem.key).export({ type: "pkcs8", format: "pem", cipher: "aes-128-cbc", passphrase: "word" });
    const secureContext = tls.createSecureContext({ ca: [Buffer.from(pem.ca)], cert: pem.good.replaceAll("\n", "\r\n"), key, passphrase: "word" });
    const socket = tls.connect(ports.tlsWho, host, { secureContext, servername: "good.localhost", ALPNProtocols: ["one", "two"] });
    return [(await story(socket)).text, socket.alpnProtocol, (await story(tls.connect(ports.tlsWho, secure))).text];
  },
  "the connection describes itself": async () => {
    const socket = tls.connect(ports.tlsEcho, { ...secure, maxVersion: "TLSv1.2", ciphers: "ECDHE-ECDSA-AES128-GCM-SHA256" });
    await once(socket, "secureConnect");
    const { subject, subjectaltname, fingerprint256, valid_to: validTo, issuerCertificate: root } = socket.getPeerCertificate(true);
    const sizes = [socket.exportKeyingMaterial(24, "label"), socket.getFinished()].map(({ length }) => length);
    const seen = [socket.getProtocol(), socket.getCipher(), subject, subjectaltname, fingerprint256, validTo, root.subject, root.issuerCertificate === root];
    return socket.destroy() && [seen, sizes, socket.getCertificate(), socket.encrypted];
  },
  "STARTTLS takes a socket over, and closes it": async () => {
    const plain = net.connect(ports.starttls, host, () => plain.write("STARTTLS"));
    await once(plain, "data");
    return (await Promise.all([story(tls.connect({ ...secure, socket: plain }).end("secret")), story(plain)])).map(({ text }) => text);
  },
  "plain text after STARTTLS is never data": async () => {
    const plain = net.connect(ports.starttls, host, () => plain.write("INJECT"));
    await once(plain, "data");
    const { told, text } = await story(tls.connect({ ...secure, socket: plain }));
    return [told, text];
  },
  "TLS runs on a socket that is still connecting": async () =>
    (await story(tls.connect({ ...secure, socket: net.connect(ports.tlsEcho, host) }).end("early"))).text,
  "TLS runs on any duplex stream": async () => {
    const plain = net.connect(ports.tlsEcho, host);
    const socket = new Duplex({ read() {}, write: (chunk, _, done) => plain.write(chunk, done), final: (done) => plain.end(done) });
    plain.on("data", (chunk) => socket.push(chunk)).on("end", () => socket.push(null));
    return (await story(tls.connect({ ...secure, socket }).end("tunnelled"))).text;
  },
  "a peer that hangs up in the handshake is an error": async () => (await outcome(tls.connect(ports.resetter, secure))).code,

  "isIP agrees on seeded text": () => Array.from({ length: 1500 }, (_, n) => (n % 2
    ? joined(3 + below(3), ["0", "1", "01", "255", "256", "9", "12", "100", "", "a"], ".")
    : joined(2 + below(8), ["", "0", "1", "ffff", "FE80", "1", "a", "12345", "1.2.3.4", "1%eth0"], ":"))).map((text) => `${text} ${net.isIP(text)}`),
  "a BlockList agrees on seeded addresses": () => {
    const list = new net.BlockList(), v4 = () => joined(4, [0, 1, 10, 255], "."), v6 = () => `${joined(2, ["0", "fd00", "1"], ":")}::${below(3)}`;
    list.addAddress("1.1.1.1");
    list.addRange("10.0.1.0", "10.10.0.255");
    list.addSubnet("255.0.0.0", 13);
    list.addSubnet("FD00::", 17, "ipv6");
    const checks = Array.from({ length: 200 }, () => [list.check(v4()), list.check(`::ffff:${v4()}`, "ipv6"), list.check(v6(), "ipv6")].join());
    return [list.rules, list.check("nonsense"), checks, new net.SocketAddress({ address: "0:0::1", family: "IPv6", port: 5 })];
  },
  "checkServerIdentity agrees on seeded names": () => Array.from({ length: 600 }, () => {
    const name = (labels) => joined(2 + below(2), labels, "."), pattern = () => name(["a", "a", "AB", "*", "a*", "xn--*"]);
    const subjectaltname = pick([undefined, `DNS:${pattern()}`, `DNS:"x\\u002c DNS:a.a", DNS:${pattern()}, IP Address:0:0:0:0:0:0:0:1`]);
    return tls.checkServerIdentity(below(9) ? name(["a", "ab"]) : "10.0.0.1", { subject: { CN: pattern() }, subjectaltname })?.reason ?? "ok";
  }),
});
