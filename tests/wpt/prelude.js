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
  globalThis.location = page;
  globalThis.GLOBAL = { isWindow: () => false, isWorker: () => true, isShadowRealm: () => false };

  // In place of /common/subset-tests*.js, as every variant runs at once; /common/sab.js, which
  // needs WebAssembly; and /common/gc.js.
  globalThis.subsetTest = (run, ...rest) => run(...rest);
  globalThis.subsetTestByKey = (key, run, ...rest) => run(...rest);
  globalThis.createBuffer = (type, ...rest) => new globalThis[type](...rest);
  globalThis.garbageCollect = async () => (await import("weft:debug")).gc();

  addEventListener("unhandledrejection", (event) => event.preventDefault());
  const report = (...fields) => log(`RESULT ${stringify(fields.map(String).join("\0"))}`);
  add_result_callback((test) => report(test.status === test.PASS, test.name, test.message));
  add_completion_callback((tests, harness) => {
    if (harness.status !== harness.OK) report(false, "(the harness)", harness.message);
    log("COMPLETE");
  });
}
