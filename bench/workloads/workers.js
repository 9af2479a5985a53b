// Messages between threads, and the life of a worker. A copy of the file, NAME.worker.mjs, is its worker.
const TRIPS = 20000;
const STARTS = 50;

// Node has no Worker global, and its threads have no postMessage().
const threads = /** @type {any} */ (globalThis).process?.getBuiltinModule?.("node:worker_threads");
const isNode = typeof Worker === "undefined";
const isWorker = isNode ? !threads.isMainThread : import.meta.url.endsWith(".worker.mjs");

/** @returns {{ postMessage(value: unknown): void, terminate(): unknown, receive: (value: any) => void }} */
function spawn() {
  const url = new URL(import.meta.url.replace(/\.mjs$/, ".worker.mjs"));
  const worker = isNode ? new threads.Worker(url) : new Worker(url, { type: "module" });
  if (isNode) worker.on("message", (/** @type {unknown} */ value) => worker.receive(value));
  else worker.onmessage = (/** @type {MessageEvent} */ event) => worker.receive(event.data);
  return worker;
}

/** @param {ReturnType<typeof spawn>} worker */
const ready = (worker) => new Promise((resolve) => (worker.receive = resolve));

/** @param {unknown} message @returns {Promise<number>} microseconds for each */
async function roundTrips(message) {
  const worker = spawn();
  await ready(worker);
  const start = performance.now();
  await new Promise((done) => {
    let left = TRIPS;
    worker.receive = (value) => (--left ? worker.postMessage(value) : done(undefined));
    worker.postMessage(message);
  });
  const time = performance.now() - start;
  await worker.terminate();
  return (time * 1000) / TRIPS;
}

/** From the constructor to the first message. @param {boolean} keep them all until the last has started */
async function startUps(keep) {
  const kept = [];
  let time = 0;
  for (let i = 0; i < STARTS; i++) {
    const start = performance.now();
    const worker = spawn();
    await ready(worker);
    time += performance.now() - start;
    if (keep) kept.push(worker);
    else await worker.terminate();
  }
  await Promise.all(kept.map((worker) => worker.terminate()));
  return (time * 1000) / STARTS;
}

async function main() {
  // Once only: a second round would find the threads of the first in a pool.
  /** @type {Record<string, number>} */
  const best = { "start-up on a new thread_us": await startUps(true) };
  const workloads = {
    "start-up after another has ended_us": () => startUps(false),
    "round trip of a number_us": () => roundTrips(1),
    "round trip of an object_us": () => roundTrips({ id: 7, name: "user", tags: ["a", "b", "c"], at: { x: 0.5, y: 2 } }),
  };
  for (const [name, run] of Object.entries(workloads)) {
    for (let round = 0; round < 3; round++) best[name] = Math.min(best[name] ?? Infinity, await run());
  }
  console.log(JSON.stringify(best));
}

if (!isWorker) {
  await main();
} else {
  const port = isNode ? threads.parentPort : globalThis;
  if (isNode) port.on("message", (/** @type {unknown} */ value) => port.postMessage(value));
  else port.onmessage = (/** @type {MessageEvent} */ event) => port.postMessage(event.data);
  port.postMessage("ready");
}
