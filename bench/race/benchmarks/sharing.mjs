// What a request makes threads share, counted and not timed, so it needs no more CPUs than two.
//
// Requests go one at a time, so no two share a wake-up. Under valgrind they are slow, which gives
// each a larger part of what the host does by the clock, such as emptying its allocator's caches.
import { CALLGRIND, atomicWrites } from "../callgrind.mjs";
import { KINDS, hosting, openClients } from "../hosting.mjs";
import { askEach } from "../load.mjs";
import { race } from "../race.mjs";
import { figure } from "../report.mjs";
import { HELLO, tenants } from "../workloads.mjs";

const THREADS = [2, 8, 64];
const TENANTS = 128;
const REQUESTS = 40 * TENANTS;
const WARM_UP = 8 * TENANTS;
const TOP = 12;
// Around each system call that may block, glibc marks its own thread as open to cancellation.
const CANCELLATION = /^__pthread_(en|dis)able_asynccancel /;
// jemalloc is stripped, and its locks are the only ones that a warm request takes.
const ALLOCATOR = /jemalloc|pthread_mutex_/;
// Valgrind knows neither io_uring's shared rings nor the lockdown's system calls.
const FLAGS = ["--io", "epoll", "--lockdown=off", "--cpu-ms", "600000", "--queue-ms", "600000", "--header-timeout-ms", "600000"];

/** @param {import("../hosting.mjs").Host} host @param {import("../hosting.mjs").Kind} kind */
async function count(host, kind) {
  const clients = await openClients(host, TENANTS, kind);
  /** @param {number} requests */
  const ask = async (requests) => {
    for (let i = 0; i < requests; i++) await clients.ask();
  };
  await ask(WARM_UP);
  const before = await host.counters();
  const writes = await atomicWrites(host.pid, () => ask(REQUESTS));
  const after = await host.counters();
  clients.close();
  return { writes, forwarded: after.forwarded - before.forwarded, messages: after.messages - before.messages };
}

/** @param {Iterable<[string, number]>} writes */
const sum = (writes) => [...writes].reduce((total, [, more]) => total + more, 0);

/** @param {string} title @param {Map<string, number>} writes */
function printTop(title, writes) {
  const rows = [...writes].filter(([name]) => !CANCELLATION.test(name));
  rows.push(["glibc's cancellation flags", sum(writes) - sum(rows)]);
  console.error(`    ${title}: atomic writes per request`);
  for (const [name, total] of rows.sort((a, b) => b[1] - a[1]).slice(0, TOP)) {
    console.error(`      ${(total / REQUESTS).toFixed(3).padStart(7)}  ${name}`);
  }
}

/**
 * @param {string} title @param {Awaited<ReturnType<typeof count>>} counts @param {number} threads
 * @returns {import("../race.mjs").Figure[]}
 */
function figures(title, { writes, forwarded, messages }, threads) {
  const part = (/** @type {RegExp} */ pattern) => sum([...writes].filter(([name]) => pattern.test(name)));
  const [all, allocator] = [sum(writes), part(ALLOCATOR)];
  const own = all - allocator - part(CANCELLATION);
  // With hardly any forwarded, the quotient would only magnify what has nothing to do with them.
  const perForward = forwarded < REQUESTS / 100 ? NaN : 1 / forwarded;
  return Object.entries({
    "% of requests forwarded": (100 * forwarded) / REQUESTS,
    "messages per request": messages / REQUESTS,
    "messages per forwarded request": messages * perForward,
    "weft's own atomic writes per request": own / REQUESTS,
    "the allocator's atomic writes per request": allocator / REQUESTS,
    "the allocator's atomic writes for each thread": allocator / threads,
    "all atomic writes per request, with glibc's cancellation flags": all / REQUESTS,
  }).map(([unit, value]) => [{ title, unit, better: "lower" }, value]);
}

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: `messages and atomic writes for each of ${figure(REQUESTS)} requests, on ${THREADS.join(", ")} threads, under callgrind`,
  run(settings) {
    const source = tenants(HELLO, TENANTS);
    const labels = settings.pick(["weft"]).flatMap((name) =>
      ["off", "on"].flatMap((log) => THREADS.map((threads) => `${name}, ${threads} threads, access log ${log}`)));
    // Counts do not drift with the machine's speed as times do.
    return race({ ...settings, rounds: 1 }, labels, (label) => {
      const [name, threads, log] = label.split(", ");
      const flags = [...FLAGS, `--access-log=${log.split(" ").at(-1)}`];
      return hosting(name, { source, threads: parseInt(threads), flags, launcher: CALLGRIND }, async (host) => {
        await askEach(host, HELLO, TENANTS);
        const all = [];
        for (const kind of KINDS) {
          const counts = await count(host, kind);
          printTop(kind, counts.writes);
          all.push(...figures(`connections with ${kind}`, counts, parseInt(threads)));
        }
        return all;
      });
    });
  },
};
