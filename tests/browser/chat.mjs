// Chromium, from PATH, and the ws package talk to each other through tests/projects/chat-rooms.
import assert from "node:assert/strict";
import { on, once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { createRequire } from "node:module";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { ROOT, listen, serve, start, tempDir } from "../support/weft.mjs";

const WebSocket = createRequire(`${process.env.WEFT_DEPS ?? `${ROOT}/build/deps`}/browser/`)("ws");
const FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
  "--disable-component-update", "--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
// It refuses to start as root otherwise.
if (process.getuid() === 0) FLAGS.push("--no-sandbox");

// Opens page.js in the browser, and gives what that posts.
async function browse(t, room) {
  const page = `<meta charset="utf-8"><script type="module">${fs.readFileSync(new URL("page.js", import.meta.url))}</script>`;
  const site = http.createServer(async (request, response) => {
    if (request.method === "POST") site.emit("seen", await json(request));
    response.setHeader("content-type", "text/html").end(page);
  });
  const port = await listen(t, site);
  // This goes before the removal of the profile, which the browser writes to until it has gone.
  t.after(() => (browser.child.kill(), browser.exited));
  const browser = start("chromium", [...FLAGS, `--user-data-dir=${tempDir(t)}`, `http://127.0.0.1:${port}/?room=${room}`]);
  const gone = browser.exited.then(({ stderr }) => assert.fail(`Chromium has exited: ${stderr}`));
  return (await Promise.race([once(site, "seen"), gone]))[0];
}

test("both clients get each message of a room in one order, and either side can close", { timeout: 100000 }, async (t) => {
  const { origin, port } = await serve(t, [`${ROOT}/tests/projects/chat-rooms`, "--data-dir", tempDir(t)]);
  const room = `ws://127.0.0.1:${port}/garden/ws`, socket = new WebSocket(`${room}?user=ws`), heard = [];
  t.after(() => socket.terminate());
  await once(socket, "open");

  const listening = async () => {
    for await (const [data] of on(socket, "message")) {
      const event = JSON.parse(data);
      heard.push(event);
      if (event.id === 2) socket.send("bye");
      if (event.user === "RUDE") return fetch(`${origin}/garden/kick`, { method: "POST", body: '{"user":"rude"}' });
    }
  };
  const [{ talker, kicked }] = await Promise.all([browse(t, room), listening()]);

  const [hello, bytes, bye, boo] = [["CHROMIUM", "héllo \u{1F33F}"], ["CHROMIUM", "(500000 bytes)"], ["WS", "bye"], ["RUDE", "boo"]]
    .map(([user, text], i) => ({ id: i + 1, user, text }));
  assert.deepEqual(talker, ["open", "pong", hello, bytes, bye, { code: 1000, reason: "bye", wasClean: true }]);
  assert.deepEqual(kicked, ["open", boo, { code: 4003, reason: "kicked", wasClean: true }]);
  assert.deepEqual(heard, [hello, bytes, bye, { left: "chromium", code: 4100, reason: "dinner" }, boo]);
});
