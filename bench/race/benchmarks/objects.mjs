import { operationRace } from "../stateful.mjs";

const WORK = { plain: "uses no storage", key: "reads a key", sql: "reads a row by its key", write: "writes a key" };

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: "a request that calls a Durable Object; rows method-WORK and fetch-WORK, for plain, key, sql and write",
  run: (settings) => operationRace(settings, Object.entries(WORK).flatMap(([work, what]) => ["method", "fetch"].map((way) => ({
    name: `${way}-${work}`,
    store: work === "plain" ? "none" : "objects",
    about: `one of 8 objects ${what}`,
    readBy: work === "write" ? `${way}-key` : undefined,
  })))),
};
