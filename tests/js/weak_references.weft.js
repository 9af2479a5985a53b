import { gc } from "weft:debug";
import { runScript } from "weft:sandbox";
import { assert, sleep, test } from "../harness.js";

// Each cleanup is a task, and the loop may run a timer between two of them.
async function cleanups() {
  for (let i = 0; i < 8; i++) await sleep();
}

test("a WeakRef keeps its target until the checkpoint is over, and again after each deref()", async () => {
  const box = { target: {} };
  const [made, read] = [new WeakRef({}), new WeakRef(box.target)];
  await 0;
  gc();
  assert.equal(made.deref(), {});
  await sleep();
  read.deref();
  box.target = null;
  gc();
  assert.equal([made.deref(), read.deref()], [undefined, {}]);
  await sleep();
  assert.equal(read.deref(), undefined);
});

test("a child that fails lets go of what it kept", async () => {
  const refs = [];
  await sleep();
  runScript("refs.push(new WeakRef({})); throw 0", { globals: { refs } });
  assert.equal([refs[0].deref(), new WeakRef({}).deref()], [undefined, {}]);
});

test("a target may be its own unregister token", async () => {
  const cleaned = [];
  const registry = new FinalizationRegistry((held) => cleaned.push(held));
  const targets = [{}, {}];
  targets.forEach((target, i) => registry.register(target, i, target));
  assert(registry.unregister(targets[0]));
  targets.length = 0;
  await cleanups();
  assert.equal(cleaned, [1]);
});

test("a child's checkpoint does not let go of what its caller keeps", () => {
  const ref = new WeakRef({});
  assert(runScript("ref.deref(); Promise.resolve().then(() => {})", { globals: { ref } }).ok);
  gc();
  assert.equal(ref.deref(), {});
});

test("a token serves several targets and registries, and may die first", async () => {
  const cleaned = [];
  const [one, two] = [1, 2].map(() => new FinalizationRegistry((held) => cleaned.push(held)));
  const token = {};
  const targets = [{}, {}, {}, {}];
  one.register(targets[0], 0, token);
  one.register(targets[1], 1, token);
  two.register(targets[2], 2, token);
  two.register(targets[3], 3, Symbol("dies at once"));
  assert.equal([one.unregister(token), one.unregister(token), one.unregister({})], [true, false, false]);
  targets.length = 0;
  await cleanups();
  assert.equal([cleaned.sort(), two.unregister(token)], [[2, 3], false]);
});

test("what is held may be all that keeps another target, or a WeakRef to its own", async () => {
  const cleaned = [];
  const registry = new FinalizationRegistry((held) => cleaned.push(held));
  const map = new WeakMap();
  const [token, first] = [{}, {}];
  (() => {
    const [second, key] = [{}, {}];
    registry.register(first, second, token);
    registry.register(second, "second", token);
    map.set(key, new WeakRef(key));
  })();
  assert(registry.unregister(token));
  await cleanups();
  assert.equal(cleaned, []);
});
