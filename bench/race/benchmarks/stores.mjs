import path from "node:path";
import { operationRace } from "../stateful.mjs";
import { BUILD } from "../workloads.mjs";

// workerd syncs KV and D1 before it answers, but never R2. So R2 is also raced with weft's syncs taken out.
const R2 = { name: "r2-write", store: "r2", readBy: "r2-read" };
const NO_SYNC = ["env", `LD_PRELOAD=${path.join(BUILD, "bench/no_sync.so")}`];

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: "a request that reads or writes KV, D1 or R2; rows kv-read, kv-write, d1-read, d1-write, r2-write",
  run: async (settings) => [
    ...await operationRace(settings, [
      { name: "kv-read", store: "kv", about: "100 bytes from one of 1,000 keys" },
      { name: "d1-read", store: "d1", about: "one of 1,000 rows by its key" },
      { name: "kv-write", store: "kv", about: "100 bytes to one of 1,000 keys", readBy: "kv-read" },
      { name: "d1-write", store: "d1", about: "replacing one of 1,000 rows", readBy: "d1-read" },
      { ...R2, about: "16 KiB to one of 1,000 keys, which only weft syncs" },
    ]),
    ...await operationRace(settings, [{ ...R2, about: "the same, with no syncs" }], NO_SYNC),
  ],
};
