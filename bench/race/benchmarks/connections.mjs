import { serving } from "../contenders.mjs";
import { cpuRate } from "../load.mjs";
import { race } from "../race.mjs";
import { HELLO, bundle } from "../workloads.mjs";

const COUNTS = [64, 1000, 10000];

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: "the cost of a request from 64 to 10,000 connections; the responder shows the kernel's share",
  run(settings) {
    const site = { source: bundle(HELLO.name) };
    const labels = settings.pick(["weft", "responder"]).flatMap((name) => COUNTS.map((count) => `${name} ${count}`));
    return race(settings, labels, (label) => {
      const [name, count] = label.split(" ");
      // Twice as long, so that opening the connections is a small part of the whole.
      const load = { seconds: 2 * settings.seconds, connections: Number(count) };
      return serving(name, site, async (server) => [
        [{ title: "hello, by connections", unit: "CPU µs per request", better: "lower" }, 1e6 / (await cpuRate(server, HELLO, load))],
      ]);
    });
  },
};
