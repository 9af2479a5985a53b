// What a function sees of Durable Objects. Each case gets its env, a name that is its own, and its ctx.
import assert from "node:assert/strict";

export * from "./classes.js";

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const text = async (response) => (await response).text();
const failure = (promise) => promise.then(() => assert.fail("it did not reject"), (error) => ({ says: `${error}`, ...error }));

const cases = {
  "a name gives one identifier in each namespace"({ THINGS, PLAIN }) {
    const id = THINGS.idFromName("a");
    assert.match(id.toString(), /^[0-9a-f]{64}$/);
    assert.deepEqual([id.name, id.equals(THINGS.idFromName("a")), id.equals(THINGS.idFromName("A")), id.equals(PLAIN.idFromName("a"))], ["a", true, false, false]);
    assert.equal(Object.prototype.toString.call(THINGS), "[object DurableObjectNamespace]");
    assert.equal(THINGS.idFromName(1).name, "1");
  },

  "an identifier survives as text, but only in its own namespace"({ THINGS, PLAIN }) {
    const id = THINGS.newUniqueId();
    const back = THINGS.idFromString(`${id}`.toUpperCase());
    assert.deepEqual([back.equals(id), `${back}`, back.name, id.equals(THINGS.newUniqueId())], [true, `${id}`, undefined, false]);
    for (const wrong of [`${PLAIN.newUniqueId()}`, "0".repeat(64)])
      assert.throws(() => THINGS.idFromString(wrong), /^TypeError: Durable Object ID is not valid for this namespace/);
    for (const wrong of ["", "g".repeat(64), `${id}\n`, "../".repeat(21) + "a"])
      assert.throws(() => THINGS.idFromString(wrong), /^TypeError: Invalid Durable Object ID: must be 64 hex digits/);
    assert.throws(() => THINGS.get(PLAIN.idFromName("a")), /^TypeError: Durable Object ID is not valid for this namespace/);
    assert.throws(() => THINGS.get(`${id}`), TypeError);
  },

  async "a stub and its object know their identifier and name"({ THINGS }, name) {
    const stub = THINGS.getByName(name);
    const { id, name: known, born, props } = await stub.who();
    assert.deepEqual([stub.name, `${stub.id}`, known, props], [name, id, name, {}]);
    assert.equal((await THINGS.get(THINGS.idFromString(id)).who()).born, born);
    assert.equal((await THINGS.get(THINGS.newUniqueId()).who()).name, undefined);
    assert.equal((await THINGS.getByName("").who()).name, "");
    assert.deepEqual([Object.keys(stub).sort(), Object.prototype.toString.call(stub)], [["id", "name"], "[object DurableObject]"]);
  },

  async "fetches and method calls on one stub arrive in order"({ THINGS }, name) {
    const stub = THINGS.getByName(name);
    const words = Array.from({ length: 20 }, (_, i) => `w${i}`);
    stub.echo(new Uint8Array(1 << 20));
    await Promise.all(words.map((word, i) => (i % 3 ? stub.note(word) : stub.fetch(`http://x/note?word=${word}`))));
    assert.equal(await stub.note("last"), [...words, "last"].join());
  },

  async "values, getters and errors cross a call"({ THINGS }, name) {
    const stub = THINGS.getByName(name);
    const value = { map: new Map([[1n, new Date(5)]]), big: "x".repeat(200_000) };
    assert.deepEqual({ ...structuredClone(await stub.echo(value)) }, value);
    assert.equal(await stub.size, 0);
    assert.deepEqual(await failure(stub.fail()), { says: "TypeError: no", code: 7, remote: true });
    assert.deepEqual(await failure(stub.fetch("http://x/")), { says: "RangeError: no such page", remote: true });
    for (const hidden of ["notes", "ctx", "absent"]) await assert.rejects(async () => stub[hidden](), /does not implement the method/);
    await assert.rejects(async () => stub.alarm(), /reserved/);
    await assert.rejects(stub.fetch("http://x/nothing"), TypeError);
  },

  async "a body streams to an object and back"({ THINGS }, name) {
    const body = new Blob(["a".repeat(300_000)]).stream().pipeThrough(new TransformStream());
    const response = await THINGS.getByName(name).fetch("http://x/echo", { method: "PUT", body });
    assert.deepEqual([response.status, response.headers.get("x-method"), (await response.text()).length], [201, "PUT", 300_000]);
  },

  async "a plain class takes fetches only, and a class without fetch() takes none"({ PLAIN, DEAF }, name) {
    assert.equal(await text(PLAIN.getByName(name).fetch("http://x/")), "[object DurableObjectState] DEAF,PLAIN,THINGS");
    await assert.rejects(async () => PLAIN.getByName(name).method(), /^TypeError: The receiving Durable Object does not support RPC/);
    await assert.rejects(DEAF.getByName(name).fetch("http://x/"), /^Error: Handler does not export a fetch\(\) function/);
  },

  async "an object's timer outlives the call that set it"({ THINGS }, name) {
    const stub = THINGS.getByName(name);
    await stub.run("later");
    while (!(await stub.size)) await pause(5);
  },

  async "a call can wait for a later one"({ THINGS }, name) {
    const stub = THINGS.getByName(name);
    const waiting = text(stub.fetch("http://x/run?name=wait"));
    await pause(10);
    await stub.run("wake");
    assert.equal(await waiting, "woken");
  },

  async "objects call each other and themselves, also through ctx.exports"({ THINGS }, name, ctx) {
    assert.equal(await THINGS.getByName(name).run("other"), "from an object");
    assert.equal(await ctx.exports.Thing.getByName(`${name}+`).size, 1);
    assert.equal(await THINGS.getByName(name).run("self"), "from itself");
  },

  async "a section in the constructor holds back the first calls"({ THINGS }, name) {
    const stub = THINGS.getByName(`slow ${name}`);
    assert.deepEqual(await Promise.all([stub.note("a"), text(stub.fetch("http://x/note?word=b"))]), ["ready,a", "ready,a,b"]);
  },

  async "a section holds back events, calls on lent stubs and earlier timers"({ THINGS }, name) {
    const stub = THINGS.getByName(name);
    using handle = await stub.handle();
    const section = stub.run("section");
    await pause(5);
    await Promise.all([section, stub.note("event"), handle.note("lent")]);
    const notes = (await stub.note("last")).split(",");
    assert.deepEqual([notes.slice(notes.indexOf("begin")).slice(0, 3), notes.length], [["begin", "end", "result 5"], 8]);
  },

  async "sections nest, and otherwise take turns"({ THINGS }, name) {
    assert.equal(await THINGS.getByName(name).run("nested"), "inner,first's timer,second");
    assert.equal(await THINGS.getByName(name).run("deep"), "64: blockConcurrencyWhile() calls are nested too deeply.");
  },

  async "a section can use a body and a stub that came before it"({ THINGS }, name) {
    assert.equal(await THINGS.getByName(name).run("goOn"), "body stub");
  },

  async "a section can call back its caller"({ THINGS }, name) {
    assert.equal(await THINGS.getByName(name).callBack((n) => n * 2), 41);
  },

  async "calls on a lent stub do not come between a read and a write"({ THINGS }, name) {
    using handle = await THINGS.getByName(name).handle();
    const sums = await Promise.all([handle.add(), handle.add(), handle.add(), THINGS.getByName(name).handle().add()]);
    assert.deepEqual(sums.sort(), [1, 2, 3, 4]);
  },

  async "abort() fails the calls under way, and the next call makes a new object"({ THINGS }, name) {
    const stub = THINGS.getByName(name);
    const { born } = await stub.who();
    using handle = await stub.handle();
    const waiting = [failure(stub.run("wait")), failure(stub.fetch("http://x/run?name=wait"))];
    const expected = { says: "Error: enough", durableObjectReset: true, remote: true };
    assert.deepEqual(await Promise.all([failure(stub.run("abort")), ...waiting]), [expected, expected, expected]);
    assert.equal((await failure(handle.note("late"))).durableObjectReset, true);
    assert.notEqual((await THINGS.getByName(name).who()).born, born);
    assert.equal((await failure(THINGS.getByName(name).run("abortPlainly"))).says, "Error: Application called abort() to reset Durable Object.");
  },

  async "a throw in a constructor or in a section resets the object"({ THINGS }, name) {
    const reset = { durableObjectReset: true, remote: true };
    assert.deepEqual(await failure(THINGS.getByName(`throws ${name}`).who()), { says: "RangeError: not born", ...reset });
    assert.deepEqual(await failure(THINGS.getByName(`throws ${name}`).fetch("http://x/")), { says: "RangeError: not born", ...reset });
    await THINGS.getByName(name).note("lost");
    assert.deepEqual(await failure(THINGS.getByName(name).run("failInSection")), { says: "SyntaxError: in a section", ...reset });
    assert.equal(await THINGS.getByName(name).size, 0);
  },
};

export default {
  async fetch(request, env, ctx) {
    const name = await request.text();
    if (!name) return Response.json(Object.keys(cases));
    if (name === "!notes") return new Response(await env.THINGS.getByName(name).note("asked"));
    if (name === "!notify") {
      env.THINGS.getByName("!notes").fetch("http://x/note?word=notified");
      return new Response("sent");
    }
    try {
      await cases[name](env, crypto.randomUUID(), ctx);
      return new Response("ok");
    } catch (error) {
      return new Response(`${error}\n${error.stack}`);
    }
  },
};
