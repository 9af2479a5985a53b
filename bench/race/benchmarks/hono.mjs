import { requestRace } from "../race.mjs";
import { HONO } from "../workloads.mjs";

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: "a Hono app with a middleware, a route parameter and a JSON answer",
  run: (settings) => requestRace(settings, HONO),
};
