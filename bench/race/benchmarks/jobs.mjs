import { scriptRace } from "../race.mjs";

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: "the cost of await, then and queueMicrotask",
  run: (settings) => scriptRace(settings, "jobs"),
};
