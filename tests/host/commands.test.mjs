// The channel for commands to a running host, with `weft backup` and `weft restore` as the examples.
import assert from "node:assert/strict";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "node:test";
import { WEFT, eventually, listen, run, start, tempDir } from "../support/weft.mjs";
import { TOKEN, commandable, outcome } from "./commanding.mjs";
import { host, says } from "./support.mjs";

const FILES = { "hello.js": says("hello") };
const DONE = "0 hello: backed up 0 databases and 0 R2 files";
const backup = async (to, token, file = "/dev/null", name = "hello") => outcome(await run(["backup", name, file, "--to", to], { env: { WEFT_TOKEN: token } }));

test("a command needs a token from the file, however that was saved", async (t) => {
  const server = await commandable(t, FILES, [], { tokens: `\ufeff# the old one\r\n  first-5ecret \t\r\n\r\n5ecret and spaces\r\nlast-5ecret` });
  const WRONG = "1 weft backup: the token is wrong: WEFT_TOKEN must be one in --deploy-token-file (HTTP 401)";
  for (const token of ["first-5ecret", "5ecret and spaces", "\ufefflast-5ecret\r\n"]) assert.equal(await backup(server.to, token), DONE);
  for (const token of ["first-5ecre", "first-5ecrets", "FIRST-5ECRET", "# the old one"]) assert.equal(await backup(server.to, token), WRONG);
  assert.equal(await backup(server.to, "wrong", "/dev/null", "absent"), WRONG);

  assert.equal(await backup(server.to.replace("http://", ""), "last-5ecret", "/dev/null", "HELLO"), DONE);
  assert.equal(await backup(`${server.to}/`, "last-5ecret", "/dev/null", "../a b?"), "1 weft backup: there is no tenant '../a b?' (HTTP 404)");
  const ask = async (target, method, authorization) => (await fetch(server.to + target, { method, headers: { authorization } })).status;
  assert.equal(await ask("/commands/backup/hello", "POST", "Bearer"), 401);
  assert.equal(await ask("/commands/backup/hello", "GET", "Bearer last-5ecret"), 405);
  assert.equal(await ask("/commands/backup/hello%00x", "POST", "Bearer last-5ecret"), 400);
  assert.equal(await ask("/commands/fly/hello", "POST", "bearer last-5ecret"), 404);

  await server.stop();
  assert.doesNotMatch(server.log, /5ecre/i);
  assert.equal(server.log.match(/refused a command from 127\.0\.0\.1:\d+: its token is wrong/g).length, 1);
});

test("commands are off without a token file, and the serving address takes none", async (t) => {
  const server = await host(t, FILES, [], { file: "hello.js" });
  const [, to] = await server.logged(/metrics on (\S+)/);
  assert.equal(await backup(to, TOKEN), "1 weft backup: commands are off; start the host with --deploy-token-file (HTTP 403)");
  assert.equal(await backup(server.origin, TOKEN), `1 weft backup: ${server.origin} is not a weft host's admin address: it answered HTTP 200`);
});

test("a token file that cannot be used stops start-up, and is not quoted", async (t) => {
  const dir = tempDir(t, { ...FILES, blank: "# none\n \r\n", utf16: Buffer.from("\ufeff5ecret", "utf16le"), good: TOKEN });
  const serve = async (name, ...args) => outcome(await run(["serve", `${dir}/hello.js`, "--listen", "127.0.0.1:0", "--deploy-token-file", `${dir}/${name}`, ...args]));
  for (const [name, cause] of [["absent", "No such file or directory"], ["blank", "it has no token; make one with `openssl rand -hex 32`"],
    ["utf16", "line 1 has a control character; save the file as UTF-8 text"]]) {
    assert.equal(await serve(name, "--admin", "127.0.0.1:0"), `1 weft: cannot use the token file ${dir}/${name}: ${cause}`);
  }
  assert.equal(await serve("good"), "1 weft: --deploy-token-file needs --admin, the address that takes commands");
});

test("a wrong call sends nothing", async (t) => {
  const to = `http://127.0.0.1:${await listen(t, http.createServer(() => assert.fail("it was sent")))}`;
  assert.match(await backup(to, " "), /^2 weft backup: set WEFT_TOKEN/);
  assert.match(await backup(to, "a\nb"), /^2 weft backup: WEFT_TOKEN must hold one token/);
  assert.match(await backup(to.replace("http://", "http://user:5ecret@"), TOKEN), /^2 weft backup: bad value for --to(?![^]*5ecret)/);
  assert.match(outcome(await run(["restore", "a", "b"])), /^2 weft restore: --to is needed/);
  assert.equal(await backup(to, TOKEN, "/dev/null/file"), "1 weft backup: cannot write /dev/null/file: Not a directory");
});

test("the client succeeds only on the host's word, and otherwise leaves the old file", async (t) => {
  const frame = (kind, text = "") => Buffer.concat([Buffer.from([kind.charCodeAt(0), 0, 0, 0, text.length]), Buffer.from(text)]);
  let answer;
  const to = `http://127.0.0.1:${await listen(t, http.createServer((request, response) => {
    answer(response.writeHead(200, { "content-type": "application/vnd.weft.frames" }), request);
  }))}`;
  const dir = tempDir(t, { file: "old" });
  const file = path.join(dir, "file");
  const UNSURE = "; the command may or may not have taken effect";
  for (const [how, expected] of [
    [(response) => response.end(frame("d", "new")), `lost the connection to ${to}${UNSURE}`],
    [(response) => response.write(frame("d", "new"), () => response.destroy()), `lost the connection to ${to}${UNSURE}`],
    [(response) => response.write("dddddd"), `${to} sent a malformed answer${UNSURE}`],
    [(response) => response.end(Buffer.concat([frame("d", "new"), frame("e", "no\x1b[2Jgood")])), "no [2Jgood"],
  ]) {
    answer = how;
    assert.equal(await backup(to, TOKEN, file), `1 weft backup: ${expected}`);
  }
  answer = (response) => response.write(frame("d", "new"));
  const client = start(WEFT, ["backup", "hello", file, "--to", to], { env: { WEFT_TOKEN: TOKEN } });
  await eventually(() => fs.readdirSync(dir).some((name) => name !== "file" && fs.statSync(path.join(dir, name)).size));
  client.child.kill("SIGINT");
  assert.equal(outcome(await client.exited), "SIGINT");
  assert.deepEqual([fs.readdirSync(dir), fs.readFileSync(file, "utf8")], [["file"], "old"]);

  answer = (response, request) => response.end(Buffer.concat([frame("p"), frame("d", "ne"), frame("?", "later"), frame("d", "w"), frame("l", request.url), frame("k")]));
  assert.equal(await backup(`${to}/behind/a/proxy/`, TOKEN, file), "0 /behind/a/proxy/commands/backup/hello");
  assert.deepEqual([fs.readdirSync(dir), fs.readFileSync(file, "utf8"), fs.statSync(file).mode & 0o777], [["file"], "new", 0o600]);
});

test("a command that waits holds up no health check, and a drain waits for it", async (t) => {
  const server = await commandable(t, FILES);
  const file = path.join(tempDir(t), "file");
  assert.equal(outcome(await server.command("backup", "hello", file)), DONE);
  const bytes = fs.readFileSync(file);
  const upload = http.request(`${server.to}/commands/restore/hello`, { method: "POST", headers: { authorization: `Bearer ${TOKEN}` }, agent: false });
  upload.on("response", (response) => response.resume()).write(bytes.subarray(0, 100));
  await eventually(() => fs.existsSync(path.join(server.dir, ".weft/scratch/hello")));

  assert.deepEqual([(await server.admin("/readyz")).status, (await server.admin("/metrics")).status, await server.get("hello")], [200, 200, "200 hello"]);
  assert.equal(outcome(await server.command("backup", "hello", file)), "1 weft backup: a backup or a restore of this tenant is under way; try again after it");
  server.child.kill("SIGTERM");
  await server.logged(/draining/);
  assert.equal(outcome(await server.command("restore", "hello", file)), "1 weft restore: the host is shutting down (HTTP 503)");
  upload.end(bytes.subarray(100));
  await server.stop();
  assert.match(server.log, /info hello: restore is done/);
});
