// node:net and node:tls under `weft run`, beside Node.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { run, start, tempDir } from "../support/weft.mjs";
import { FLOOD, startPeers } from "./socket-peers.mjs";

const cases = fs.readFileSync(new URL("socket-cases.js", import.meta.url));

test("sockets", async (t) => {
  const peers = await startPeers(t), { ports } = peers;
  const dir = tempDir(t, {
    "cases.mjs": cases,
    "main.mjs": `import { casesFor } from "./cases.mjs";
      const seen = {};
      for (const [name, run] of Object.entries(casesFor(${JSON.stringify(peers)}))) {
        seen[name] = await (async () => run())().catch((error) => ({ threw: error.stack }));
      }
      console.log(JSON.stringify(seen));`,
  });
  const parsed = ({ code, stdout, stderr }) => (assert.equal(code, 0, stderr), JSON.parse(stdout));
  const [ours, nodes] = (await Promise.all([run(["run", `${dir}/main.mjs`]), start(process.execPath, [`${dir}/main.mjs`]).exited])).map(parsed);
  for (const [name, expected] of Object.entries(nodes)) {
    await t.test(name, () => {
      assert.equal(expected.threw, undefined);
      assert.deepEqual(ours[name], expected);
    });
  }

  async function printed(source) {
    fs.writeFileSync(`${dir}/one.js`, `import net from "node:net"; import tls from "node:tls"; import { once } from "node:events";\n${source}`);
    return parsed(await run(["run", `${dir}/one.js`]));
  }

  await t.test("a side that does not read holds the other back, and an unreferenced socket lets the program end", async () => {
    const [flooded, finished] = await printed(`
      const reader = net.connect(${ports.flood}, "127.0.0.1").unref(), writer = net.connect(${ports.silent}, "127.0.0.1").unref();
      let finished = false;
      writer.write(new Uint8Array(${FLOOD}), () => (finished = true));
      await new Promise((resolve) => setTimeout(resolve, 200));
      const [report] = await once(net.connect(${ports.report}, "127.0.0.1"), "data");
      console.log(JSON.stringify([JSON.parse(report).flooded, finished]));`);
    assert.ok(flooded > 0 && flooded < FLOOD / 2, `${flooded} bytes were taken`);
    assert.equal(finished, false);
  });

  await t.test("what cannot be done is refused by name", async () => {
    const messages = await printed(`
      const attempts = [
        () => net.createServer().listen(0), () => net.connect("${dir}/x.sock"), () => tls.createSecureContext({ pfx: "x" }),
        () => tls.createSecureContext({ ca: "ca.pem" }), () => tls.createSecureContext({ ciphers: "NONSENSE" }),
      ];
      console.log(JSON.stringify(attempts.map((attempt) => { try { attempt(); } catch (error) { return error.message; } })));`);
    const patterns = [/net\.Server\.listen/, /Unix socket \(.*x\.sock\)/, /'pfx'/, /'ca'.*no PEM block/, /'ciphers'.*no cipher match/];
    patterns.forEach((pattern, index) => assert.match(messages[index], pattern));
  });
});
