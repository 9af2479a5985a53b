// Tenants that are projects with service bindings.
import fs from "node:fs";

export const fixture = (name) => fs.readFileSync(new URL(`services/${name}`, import.meta.url), "utf8");

// The files of the tenant `name`, whose main module is `source`.
export const project = (name, source, services = [], config = {}) => ({
  [`${name}/wrangler.json`]: JSON.stringify({ name, main: "index.js", no_bundle: true, compatibility_date: "2026-01-01", services, ...config }),
  [`${name}/index.js`]: source,
});

// A module that runs the body of each request as an async function, and answers with its result or its error.
export const EVALUATOR = `
import * as workers from "cloudflare:workers";
const AsyncFunction = (async () => {}).constructor;
export default {
  async fetch(request, env, ctx) {
    const steps = new AsyncFunction("env", "ctx", "workers", await request.text());
    return steps(env, ctx, workers).then(
      (result) => (result instanceof Response ? result : new Response(typeof result === "string" ? result : JSON.stringify(result))),
      (error) => new Response(error.name + ": " + error.message),
    );
  },
};`;

export const evaluate = async (server, tenant, body) => (await server.request(tenant, "/", { method: "POST", body })).body;
