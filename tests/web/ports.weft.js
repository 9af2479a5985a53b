import { gc } from "weft:debug";
import { runScript } from "weft:sandbox";
import { assert, sleep, test } from "../harness.js";

const next = (target, type = "message") => new Promise((resolve) => (target[`on${type}`] = resolve));

test("a message event carries the value and the transferred ports", async () => {
  const [outer, inner] = [new MessageChannel(), new MessageChannel()];
  outer.port1.postMessage({ port: inner.port1 }, { transfer: [inner.port1] });
  outer.port1.postMessage(undefined);
  const event = await next(outer.port2);
  assert.equal([event.data.port === event.ports[0], Object.isFrozen(event.ports), event.isTrusted, event.origin, event.source], [true, true, true, "", null]);
  assert.equal((await next(outer.port2)).data, undefined);
  inner.port1.postMessage("from the old object");
  event.ports[0].postMessage("from the new one");
  assert.equal((await next(inner.port2)).data, "from the new one");
});

test("what was sent before a close arrives, and nothing after it", async () => {
  const { port1, port2 } = new MessageChannel();
  const log = [];
  port2.onmessage = ({ data }) => log.push(data);
  port1.onmessage = ({ data }) => log.push(data);
  port1.postMessage("before");
  port2.postMessage("to a port that closes");
  port1.close();
  port1.postMessage("after");
  await new Promise(requestIdleCallback);
  assert.equal(log, ["before"]);
});

test("a port cannot send itself, or be transferred twice or once closed", () => {
  const { port1, port2 } = new MessageChannel();
  assert.throws(() => port1.postMessage(0, [port1]), "DataCloneError");
  structuredClone(0, { transfer: [port2] });
  port1.close();
  for (const port of [port1, port2]) assert.throws(() => structuredClone(0, { transfer: [port] }), "DataCloneError");
});

test("a port that is transferred by its own listener takes the rest along", async () => {
  const { port1, port2 } = new MessageChannel();
  const log = [];
  for (const n of [1, 2, 3]) port2.postMessage(n);
  await new Promise((resolve) => {
    port1.onmessage = function hop({ data, target }) {
      if (log.push(data) === 3) resolve();
      structuredClone(target, { transfer: [target] }).onmessage = hop;
    };
  });
  assert.equal(log, [1, 2, 3]);
});

test("a listening port lives as long as its peer, and no longer", async () => {
  const log = [];
  const listen = () => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => log.push(data);
    return [new WeakRef(port1), port2];
  };
  const [listener, peer] = listen();
  await sleep();
  gc();
  peer.postMessage("kept");
  peer.close();
  await new Promise(requestIdleCallback);
  gc();
  assert.equal([log, listener.deref()], [["kept"], undefined]);
});

test("closing a long chain of ports that wait in each other needs no stack", () => {
  let { port1: last } = new MessageChannel();
  for (let i = 0; i < 50000; i++) {
    const { port1, port2 } = new MessageChannel();
    port1.postMessage(0, [last]);
    last = port2;
  }
  last.close();
  assert.throws(() => structuredClone(0, { transfer: [last] }), "DataCloneError");
});

test("messages that wait count against a sandbox's memory", () => {
  const fill = (send) => runScript(`const kept = []; for (;;) { const { port1, port2 } = new MessageChannel(); ${send} }`, { sandbox: true, memoryMb: 8 });
  for (const send of ["kept.push(port2); port1.postMessage('x'.repeat(1e5))",
    "const other = new MessageChannel(); port1.postMessage('x'.repeat(1e5), [other.port2]); other.port1.postMessage(0, [port2])"]) {
    const { ok, error } = fill(send);
    assert.equal([ok, /memory/i.test(error.message)], [false, true]);
  }
});

test("a broadcast reaches the open channels of its name that existed when it was sent", async () => {
  const log = [];
  const open = (label, name = "news") => Object.assign(new BroadcastChannel(name), { onmessage: ({ data }) => log.push(`${label} ${data}`) });
  const [a, b, closed, other] = [open("a"), open("b"), open("closed"), open("other", "sport")];
  open("unreferenced");
  gc();
  b.postMessage(1);
  const late = open("late");
  a.postMessage(2);
  closed.close();
  await new Promise(requestIdleCallback);
  assert.equal(log, ["a 1", "unreferenced 1", "b 2", "unreferenced 2", "late 2"]);
  assert.equal([other.name, late.name], ["sport", "news"]);
  assert.throws(() => closed.postMessage(0), "InvalidStateError");
});
