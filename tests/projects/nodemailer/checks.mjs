// Nodemailer over node:net, against a mock of an SMTP server.
import assert from "node:assert/strict";
import net from "node:net";
import { createInterface } from "node:readline";

const messages = [];
const REPLIES = { EHLO: "250-mock\r\n250 AUTH PLAIN", AUTH: "235 ok", DATA: "354 go on", QUIT: "221 bye" };

function converse(socket) {
  let lines;
  socket.on("error", () => {}).write("220 mock\r\n");
  createInterface({ input: socket, crlfDelay: Infinity }).on("error", () => {}).on("line", (line) => {
    if (lines && line !== ".") return lines.push(line);
    if (lines) messages.push(lines.join("\n"));
    lines = line === "DATA" ? [] : undefined;
    socket.write(`${line.includes("nobody@") ? "550 no such user" : (REPLIES[line.slice(0, 4)] ?? "250 ok")}\r\n`);
  });
}

export const setup = async (t) => ({ SMTP: { host: "127.0.0.1", port: await t.mock(net.createServer(converse)) } });

export default {
  async "sends a message with an attachment"(t) {
    const body = Buffer.alloc(300000, "\u0000\u00ffdata", "latin1");
    assert.deepEqual(await (await t.fetch("/?to=zoe@example.com", { method: "POST", body })).json(), { accepted: ["zoe@example.com"] });
    assert.match(messages[0], /^Subject: =\?UTF-8\?/m);
    assert.deepEqual(Buffer.from(/filename="?data\.bin"?\n\n([^-]*)/.exec(messages[0])[1], "base64"), body);
  },

  async "reports a refusal"(t) {
    assert.deepEqual(await (await t.fetch("/?to=nobody@example.com", { method: "POST", body: "x" })).json(), { code: "EENVELOPE" });
  },
};
