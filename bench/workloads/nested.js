// Prints the microseconds that an empty script takes in a new global, collection included, as JSON.
const N = 2000;

const vm = /** @type {any} */ (globalThis).process?.getBuiltinModule("node:vm");
const run = vm ? vm.runInNewContext : (await import("weft:sandbox")).runScript;

/** @param {object} options */
function time(options) {
  const start = performance.now();
  for (let i = 0; i < N; i++) run("", { ...options });
  return ((performance.now() - start) * 1000) / N;
}

console.log(JSON.stringify({ shared_us: time({}), sandbox_us: time({ sandbox: true }) }));
