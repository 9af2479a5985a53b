// The servers that the tests of sockets talk to, all on loopback.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import tls from "node:tls";
import { freePort } from "../host/support.mjs";
import { listen, ROOT, tempDir } from "../support/weft.mjs";

export const FLOOD = 64 << 20;

// Gives their ports, the test authority's PEM files, and the path of its certificate.
export async function startPeers(t) {
  const dir = tempDir(t);
  execFileSync(path.join(ROOT, "tests/support/make-certs"), [dir]);
  const pem = Object.fromEntries(["ca", "key", "good", "expired", "wrong-name", "self-signed"]
    .map((name) => [name, fs.readFileSync(path.join(dir, `${name}.pem`), "latin1")]));
  const plain = (serve) => net.createServer({ allowHalfOpen: true }, serve);
  const secure = (cert, serve, options) =>
    tls.createServer({ key: pem.key, cert, allowHalfOpen: true, ...options }, (socket) => serve(socket.on("error", () => {})));
  const echo = (socket) => socket.pipe(socket);
  let flooded = 0, heard = "";

  const servers = {
    echo: plain(echo),
    greeter: plain((socket) => socket.end("hello").on("data", (chunk) => (heard += chunk))),
    silent: plain((socket) => socket.pause()),
    resetter: plain((socket) => socket.once("data", () => socket.resetAndDestroy())),
    // It sends for as long as it is let, up to FLOOD bytes.
    flood: plain((socket) => {
      const piece = Buffer.alloc(64 << 10);
      const more = () => flooded < FLOOD && socket.write(piece, (error) => error || ((flooded += piece.length), more()));
      flooded = 0;
      more();
    }),
    report: plain((socket) => socket.end(JSON.stringify({ flooded, heard }))),
    // After "STARTTLS" it agrees, and echoes in TLS. After "INJECT" it adds plain text that must never be believed.
    starttls: plain((socket) => socket.once("data", (command) => {
      socket.write("go");
      if (String(command) === "INJECT") socket.once("data", () => socket.write("this came in the clear"));
      else echo(new tls.TLSSocket(socket, { isServer: true, key: pem.key, cert: pem.good }).on("error", () => {}));
    })),
    tlsEcho: secure(pem.good, echo),
    tlsCutter: secure(pem.good, (socket) => socket.write("half", () => socket.destroy())),
    tlsWho: secure(pem.good, (socket) => socket.end(JSON.stringify([socket.servername, socket.alpnProtocol, socket.authorized])),
      { requestCert: true, rejectUnauthorized: false, ca: pem.ca, ALPNProtocols: ["two", "three"] }),
    expired: secure(pem.expired, echo),
    wrongName: secure(pem["wrong-name"], echo),
    selfSigned: secure(pem["self-signed"], echo),
  };
  const ports = {};
  for (const [name, server] of Object.entries(servers)) ports[name] = await listen(t, server);
  ports.closed = await freePort();
  return { ports, pem, caFile: path.join(dir, "ca.pem") };
}
