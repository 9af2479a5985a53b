import { geometricMean, scriptRace } from "../race.mjs";

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: "the idioms that libraries lean on, beside JavaScriptCore's baseline tier",
  async run(settings) {
    const tables = await scriptRace(settings, "idioms", ["weft", "jsc-baseline"]);
    return [...tables, geometricMean("idioms: geometric mean", tables)];
  },
};
