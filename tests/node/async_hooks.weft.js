import { AsyncLocalStorage, AsyncResource } from "node:async_hooks";
import { assert, sleep, test } from "../harness.js";

const storage = new AsyncLocalStorage();
const store = () => storage.getStore();

async function* pieces() {
  await sleep();
  yield store();
}

const ways = {
  "await of a value": async () => (await 0, store()),
  "await of a promise": async () => (await sleep(), store()),
  "a thenable": () => Promise.resolve({ then: (resolve) => resolve(store()) }),
  "then": () => sleep().then(store),
  "catch": () => Promise.reject(new Error()).catch(store),
  "a timer": () => new Promise((resolve) => setTimeout(() => resolve(store()))),
  "a microtask": () => new Promise((resolve) => queueMicrotask(() => resolve(store()))),
  "a posted task": () => scheduler.postTask(store),
  "background work": () => crypto.subtle.digest("SHA-256", new Uint8Array(1 << 20)).then(store),
  "an async generator": async () => (await pieces().next()).value,
};

for (const [name, way] of Object.entries(ways)) {
  test(`a store follows ${name}, and reaches no other code`, async () => {
    const results = [storage.run("a", way), storage.run("b", way), way()];
    assert.equal(store(), undefined);
    assert.equal(await Promise.all(results), ["a", "b", undefined]);
    assert.equal(store(), undefined);
  });
}

test("a reaction has the store of its registration, not that of whoever resolves", async () => {
  const { promise, resolve } = Promise.withResolvers();
  const seen = [storage.run("waiter", () => promise.then(store)), promise.then(store)];
  storage.run("resolver", resolve);
  assert.equal(await Promise.all(seen), ["waiter", undefined]);
});

test("a listener for an unhandled rejection has the store of the code that rejected", async () => {
  const heard = new Promise((resolve) =>
    addEventListener("unhandledrejection", (event) => (event.preventDefault(), resolve(store())), { once: true }));
  storage.run("rejecter", () => void Promise.reject(new Error()));
  assert.equal(await heard, "rejecter");
});

test("a throw, exit() and a second storage leave the outer store as it was", () => {
  const other = new AsyncLocalStorage({ defaultValue: "default" });
  storage.run("outer", () => {
    assert.throws(() => storage.run("inner", () => JSON.parse("{")), "SyntaxError");
    assert.equal([storage.exit(store), other.run(1, store), other.getStore(), store()], [undefined, "outer", "default", "outer"]);
  });
});

test("bind(), snapshot() and AsyncResource keep a store, and pass on `this` and the arguments", () => {
  function report(...args) {
    return [store(), this, ...args];
  }
  const [bound, snapshot, resource] = storage.run("kept", () =>
    [AsyncLocalStorage.bind(report), AsyncLocalStorage.snapshot(), new AsyncResource("test")]);
  assert.equal(bound.call("self", 1), ["kept", "self", 1]);
  assert.equal(snapshot(report, 2), ["kept", undefined, 2]);
  assert.equal(resource.runInAsyncScope(report, "self", 3), ["kept", "self", 3]);
  assert.equal(resource.bind(report, "fixed").call("self"), ["kept", "fixed"]);
});
