// What a test expects of its page, and the report of its results. run.mjs puts this after
// testharness.js, and defines TEST_URL before it.
/* global TEST_URL, add_result_callback, add_completion_callback */
{
  const { log } = console;
  const { stringify } = JSON;
  const send = fetch;
  const page = new URL(TEST_URL);

  // A test reaches nothing but the files of its checkout.
  globalThis.fetch = async (input, init) => {
    const url = new URL(input instanceof Request ? input.url : input, page);
    if (url.origin !== page.origin && url.protocol !== "data:") throw new RangeError(`${url} is outside the checkout`);
    return send(input instanceof Request ? input : url, init);
  };
  globalThis.location = { href: page.href, origin: page.origin, protocol: page.protocol, host: page.host, pathname: page.pathname, search: "", toString: () => page.href };
  globalThis.GLOBAL = { isWindow: () => false, isWorker: () => true, isShadowRealm: () => false };

  // In place of /common/subset-tests*.js, as every variant runs at once; /common/sab.js, which
  // needs WebAssembly; and /common/gc.js.
  globalThis.subsetTest = (run, ...rest) => run(...rest);
  globalThis.shouldRunSubTest = () => true;
  globalThis.subsetTestByKey = (key, run, ...rest) => run(...rest);
  globalThis.createBuffer = (type, ...rest) => new globalThis[type](...rest);
  globalThis.garbageCollect = async () => (await import("weft:debug")).gc();

  // idlharness.js checks what a worker has, which is all but the DOM.
  globalThis.DedicatedWorkerGlobalScope = { [Symbol.hasInstance]: (value) => value === globalThis };
  // Some versions of idlharness.js leave this to the page.
  globalThis.fetch_spec = async (spec) => ({ spec, idl: await (await fetch(`/interfaces/${spec}.idl`)).text() });

  // The harness decides whether these fail a test.
  for (const type of ["error", "unhandledrejection"]) addEventListener(type, (event) => event.preventDefault());
  const report = (...fields) => log(`RESULT [${fields.map((field) => stringify(String(field)))}]`);
  add_result_callback((test) => report(test.status === test.PASS, test.name, test.message));
  add_completion_callback((tests, harness) => {
    if (harness.status !== harness.OK) report(false, "(the harness)", harness.message);
    log("COMPLETE");
    import("weft:process").then(({ exit }) => exit(0));
  });
}
