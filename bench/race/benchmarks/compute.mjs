import { scriptRace } from "../race.mjs";

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: "pure computation, against the JITs",
  run: (settings) => scriptRace(settings, "compute"),
};
