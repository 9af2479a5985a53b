import { gc } from "weft:debug";
import { runScript } from "weft:sandbox";
import { assert, sleep, test } from "../harness.js";

const forms = { "shared heap": {}, sandbox: { sandbox: true } };

const failures = {
  throws: ["throw new SyntaxError('no')", {}, "SyntaxError"],
  "throws a string": ["throw 'no'", {}, "Error"],
  "does not parse": ["{", {}, "SyntaxError"],
  "throws in a job": ["queueMicrotask(() => null.x); setTimeout(() => {}, 60000)", {}, "TypeError"],
  "throws in a timer": ["setTimeout(() => null.x); setInterval(() => {}, 1)", {}, "TypeError"],
  "leaves a rejection": ["Promise.reject(new URIError); setInterval(() => {}, 1)", {}, "URIError"],
  loops: ["for (;;);", { timeoutMs: 20 }, "TimeoutError"],
  "recurses without a loop": ["(function twice(n) { if (n) twice(n - 1), twice(n - 1); })(99)", { timeoutMs: 20 }, "TimeoutError"],
  "loops and catches": ["for (;;) try { for (;;); } catch {} finally { continue; }", { timeoutMs: 20 }, "TimeoutError"],
  "loops in executors": ["for (;;) new Promise(() => { for (;;); })", { timeoutMs: 20 }, "TimeoutError"],
  "loops in then getters": ["for (;;) Promise.resolve({ get then() { for (;;); } })", { timeoutMs: 20 }, "TimeoutError"],
  "loops in jobs": ["(async () => { for (;;) await 0; })()", { timeoutMs: 20 }, "TimeoutError"],
  "loops in a regular expression": ["/^(a+)+\\1$/.test('a'.repeat(64) + '!')", { timeoutMs: 20 }, "TimeoutError"],
  "loops in its error's getter": ["throw { get name() { for (;;); } }", { timeoutMs: 20 }, "TimeoutError"],
  "loops in its child": ["for (;;) runScript('for (;;);', { sandbox: true })", { timeoutMs: 20 }, "TimeoutError"],
  "runs out of time with its child": ["runScript('for (;;);', { timeoutMs: 20 }); for (;;);", { timeoutMs: 20 }, "TimeoutError"],
  "waits too long": ["setTimeout(() => {}, 60000)", { timeoutMs: 20 }, "TimeoutError"],
  "overflows its stack": ["(function deeper() { deeper(); deeper(); })()", {}, "RangeError"],
  "exhausts its memory": ["for (const all = []; ; ) all.push({ all })", { memoryMb: 4 }, "RangeError"],
  "catches running out of memory": ["try { self.a = new Uint8Array(1e8); } catch {}", { memoryMb: 4 }, "RangeError"],
  "prints without end": ["for (;;) console.log('x'.repeat(1000))", { memoryMb: 2 }, "RangeError"],
  "has no room to start": ["1", { memoryMb: 0.001 }, "RangeError"],
};

for (const [form, formOptions] of Object.entries(forms)) {
  const run = (source, options) => runScript(source, { ...formOptions, ...options });

  for (const [what, [source, options, name]] of Object.entries(failures)) {
    test(`${form}: a child that ${what} leaves its caller's jobs intact and in order`, async () => {
      const trace = [];
      queueMicrotask(() => trace.push(1));
      Promise.resolve().then(() => trace.push(2));
      const { ok, result, error } = run(source, options);
      queueMicrotask(() => trace.push(3));
      assert.equal([ok, result, error?.name, trace], [false, undefined, name, []]);
      await sleep();
      assert.equal(trace, [1, 2, 3]);
    });
  }

  test(`${form}: an outcome has the result and both outputs`, () => {
    const outcome = run("console.log(a, [1]); console.warn('w'); console.error('e'); ({ b: a })", { globals: { a: 2 } });
    assert.equal(outcome, { ok: true, result: { b: 2 }, error: undefined, stdout: "2 [ 1 ]\n", stderr: "w\ne\n" });
  });

  test(`${form}: an error has its place`, () => {
    const { error } = run("\nfunction f() { throw new Error('x'); }\nf()");
    assert.equal(error.message, "x");
    assert.match(error.stack, /at f \(<runScript>:2:/);
  });

  test(`${form}: a cancelled error event does not end the child`, () => {
    const source = "addEventListener('error', (e) => e.preventDefault()); setTimeout(() => null.x); setTimeout(console.log, 1, 'on')";
    const { ok, stdout } = run(source);
    assert.equal([ok, stdout], [true, "on\n"]);
  });

  test(`${form}: globals and prototypes are the child's own`, () => {
    run("var leak = Object.prototype.leak = 1");
    assert.equal([globalThis.leak, run("({}).leak").result], [undefined, undefined]);
  });

  test(`${form}: garbage does not count against the memory limit`, () => {
    const source = "for (let i = 0; i < 400; i++) { const a = [new Uint8Array(1e5)]; a.push(a); } self.kept.length";
    assert.equal(run(`self.kept = new Uint8Array(6e6); ${source}`, { memoryMb: 8 }).result, 6e6);
  });

  test(`${form}: a child that wakes its own endless wait stays for the reaction`, () => {
    const source = `const cell = new Int32Array(new SharedArrayBuffer(4));
      Atomics.waitAsync(cell, 0, 0).value.then(console.log);
      Atomics.notify(cell, 0)`;
    assert.equal(run(source).stdout, "ok\n");
  });

  test(`${form}: a child can import weft:debug`, () => {
    assert.equal(run("import('weft:debug').then(({ gc }) => console.log(typeof gc))").stdout, "function\n");
  });

  test(`${form}: a full stack is not taken for a lack of memory`, () => {
    const deeper = () => {
      try {
        return deeper();
      } catch {
        return run("1 + 1");
      }
    };
    assert.equal(deeper().result, 2);
  });

  test(`${form}: nesting has a limit`, () => {
    const source = `const { ok, result, error } = runScript(source, { ...options, globals: { source, options } });
      ok ? [result[0] + 1, result[1]] : [1, error.name + ": " + error.message]`;
    const { result } = run(source, { globals: { source, options: formOptions } });
    assert.equal([...result], [31, "RangeError: runScript: runs can be nested 32 deep at the most"]);
  });
}

test("a sandbox may run out of memory at any allocation", () => {
  const source = `const registry = new FinalizationRegistry(() => {});
    for (const all = []; ; ) {
      all.push(Promise.resolve({ then() {} }), setTimeout(() => {}, 1e6), import("./x.js"), new URL("http://a/"));
      registry.register({}, Promise.reject());
    }`;
  for (let kib = 1; kib < 600; kib += 3) {
    assert.equal(runScript(source, { sandbox: true, memoryMb: kib / 1024 }).error.name, "RangeError");
  }
});

test("an ended child's objects work, but its console and timers do nothing", async () => {
  const trace = [];
  const source = "async () => { console.log('x'); setTimeout(() => trace.push('timer')); await 0; return 7; }";
  const { result } = runScript(source, { globals: { trace } });
  gc();
  assert.equal(await result(), 7);
  await sleep(5);
  assert.equal(trace, []);
});

test("an ended child's bodies, ports and endless waits go on in its caller's scope", async () => {
  const cell = new Int32Array(new SharedArrayBuffer(4));
  const source = `const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => port1.postMessage(data + 1);
    [new Blob(["body"]).stream(), port2, Atomics.waitAsync(cell, 0, 0).value]`;
  const [stream, port, wait] = runScript("runScript(source, { globals: { cell } }).result", { globals: { source, cell } }).result;
  assert.equal(Atomics.notify(cell, 0), 1);
  port.postMessage(1);
  const { data } = await new Promise((resolve) => (port.onmessage = resolve));
  assert.equal([await new Response(stream).text(), data, await wait], ["body", 2, "ok"]);
});

test("a failed child's endless wait is dropped", () => {
  const cell = new Int32Array(new SharedArrayBuffer(4));
  runScript("Atomics.waitAsync(cell, 0, 0); throw 0", { globals: { cell } });
  assert.equal(Atomics.notify(cell, 0), 0);
});

test("a child that is stopped leaves no built-in of another realm half made", () => {
  for (let i = 1; i < 40; i++) {
    const other = runScript("self").result;
    runScript("other.URLPattern, other.ReadableStream; for (;;);", { globals: { other }, timeoutMs: i / 20 });
    assert.equal([new other.URLPattern({}).pathname, new other.ReadableStream().locked], ["*", false]);
  }
});

test("nor does a full stack", () => {
  const source = "(function deeper() { try { return deeper(); } catch { return new URLPattern({}).pathname; } })()";
  assert.equal(runScript(source).result, "*");
});

test("a handed-over setTimeout acts for its own global", async () => {
  const trace = [];
  runScript("later(() => trace.push('timer')); setTimeout(() => {}, 5)", { globals: { later: setTimeout, trace } });
  assert.equal(trace, []);
  await sleep(1);
  assert.equal(trace, ["timer"]);
});

test("a rejection that a child causes in its caller's code is the child's", () => {
  const fail = async () => null.x;
  assert.equal(runScript("fail(); 0", { globals: { fail } }).error.name, "TypeError");
});

test("a sandbox exchanges clones, and has no network, files or shared memory", () => {
  const sandbox = (source, globals) => runScript(source, { sandbox: true, globals });
  assert.equal(sandbox("const late = []; setTimeout(() => late.push(1)); late").result, [1]);
  assert.equal(sandbox("() => {}").error.name, "DataCloneError");
  assert.throws(() => sandbox("", { f() {} }), "DataCloneError");
  assert.equal(sandbox("", { memory: new SharedArrayBuffer(4) }).error.name, "DataCloneError");
  assert.equal(sandbox("new SharedArrayBuffer(4)").error.name, "DataCloneError");
  assert.match(sandbox("import('../harness.js')").error.message, /a sandbox has no files/);
  assert.equal(sandbox("fetch('http://127.0.0.1:1/')").error.name, "TypeError");
});

test("bad arguments are named", () => {
  assert.throws(() => runScript(1), /TypeError.*source/);
  assert.throws(() => runScript("", { globals: 1 }), /TypeError.*globals/);
  assert.throws(() => runScript("", { timeoutMs: -1 }), /RangeError.*timeoutMs/);
  assert.throws(() => runScript("", { memoryMb: "much" }), /RangeError.*memoryMb/);
});
