// Calls of many forms. Each case gives the frames that they see, with only the line of each place.
let seen;

function see(count = 1) {
  const frames = new Error().stack.split("\n").filter((frame) => !frame.includes("(node:")).slice(2, 2 + count);
  seen.push(frames.map((frame) => frame.replace(/[^ (]*stacks_corpus\.mjs:(\d+):\d+/, "line $1").trim()).join(", "));
}

const gather = (body) => async () => ((seen = []), await body(), seen);

async function leaf(count) {
  await null;
  see(count);
}

export default {
  classes: gather(() => {
    class Base {
      field = see();
      static field = see();
      static { see(); }
      constructor() { see(); }
      method() { see(); }
      static make() { see(); }
      #hidden() { see(); }
      reveal() { this.#hidden(); }
      [Symbol.iterator]() { see(); }
      ["two words"]() { see(); }
      ["com" + "puted"]() { see(); }
      arrow = () => see();
      *generate() { see(); yield; }
      async wait() { see(); }
    }
    class Derived extends Base {}
    const object = new Derived();
    for (const key of ["method", "reveal", Symbol.iterator, "two words", "computed", "arrow", "wait"]) object[key]();
    object.generate().next();
    Derived.make();
  }),

  "objects and assigned functions": gather(() => {
    const object = { method() { see(); }, arrow: () => see(), plain: function () { see(); }, alias: function named() { see(); } };
    const exports = { inner: {} };
    function Old() {}
    exports.parse = function () { see(); };
    exports.inner.arrow = () => see();
    Old.prototype.method = function () { see(); };
    Old.prototype.alias = function named() { see(); };
    Old.make = function () { see(); };
    for (const key in object) object[key]();
    exports.parse();
    exports.inner.arrow();
    new Old().method();
    new Old().alias();
    Old.make();
  }),

  accessors: gather(() => {
    const object = { get size() { return see(); }, set size(value) { see(); } };
    object.size += 0;
    // Versions of V8 differ on whether to add this.
    seen = seen.map((frame) => frame.replace(" [as size]", ""));
  }),

  receivers: gather(() => {
    const receivers = [undefined, null, globalThis, 1, "s", true, [], {}, Object.create(null), new Proxy({}, {}), Math, new Map(), { [Symbol.toStringTag]: "Tag" }];
    for (const receiver of receivers) Reflect.apply(function () { see(); }, receiver, []);
    for (const receiver of receivers) Reflect.apply(function named() { see(); }, receiver, []);
  }),

  "names, constructors and built-ins": gather(() => {
    function first() { see(); }
    Object.defineProperty(first, "name", { value: "renamed" });
    first();
    delete first.name;
    first();
    (() => see())();
    new (function Named() { see(); })();
    [1].map(() => see(2));
    JSON.parse("1", () => see(2));
    new Promise(() => see(2));
  }),

  "async callers": gather(async () => {
    class Store {
      async load() { await leaf(4); }
      static async open() { await new Store().load(); }
    }
    await Store.open();
    await (async function all() { await Promise.all([0, leaf(3)]); })();
    await (async function any() { await Promise.any([leaf(3)]); })();
    await (async function settled() { await Promise.allSettled([leaf(3)]); })();
    await (async function race() { await Promise.race([leaf(2)]); })();
    await (async function chained() { await leaf(2).then(() => {}).catch(() => {}).finally(() => {}); })();
    await (async function wrapped() { await new Promise((resolve, reject) => leaf(2).then(resolve, reject)); })();
    await (async function waiting() { await Promise.resolve().then(function callback() { see(2); }); })();
    await (async function twice() { const shared = leaf(3); shared.then(); await shared; })();
    async function* produce() { await leaf(3); see(2); yield leaf(3); }
    await (async function consume() { for await (const value of produce()) seen.push(typeof value); })();
  }),

  "call sites": gather(async () => {
    const ofAny = ["getFunctionName", "getLineNumber", "getPromiseIndex", "isAsync", "isPromiseAll", "isConstructor"];
    const ofScript = [...ofAny, "getTypeName", "getMethodName", "getThis", "getFunction", "isToplevel"];
    const ask = (site) => (site.getFileName() ? ofScript : ofAny).map((question) => String(site[question]())).join();
    const { prepareStackTrace } = Error;
    class Asker {
      constructor() {
        Error.prepareStackTrace = (error, sites) => sites.filter((site) => !site.getFileName()?.startsWith("node:")).slice(0, 4).map(ask);
        seen.push(new Error().stack);
        Error.prepareStackTrace = prepareStackTrace;
      }
    }
    const object = { key: async function inner() { await null; new Asker(); } };
    await (async function outer() { await Promise.all([1, 2, object.key()]); })();
  }),
};
