import { scriptRace } from "../race.mjs";

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: "an empty runScript, beside Node's vm.runInNewContext",
  run: (settings) => scriptRace(settings, "nested", ["weft", "node"]),
};
