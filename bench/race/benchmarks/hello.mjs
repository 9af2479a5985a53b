import { requestRace } from "../race.mjs";
import { HELLO } from "../workloads.mjs";

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: "a fixed answer, beside a responder that parses nothing",
  run: (settings) => requestRace(settings, HELLO, { also: ["responder"] }),
};
