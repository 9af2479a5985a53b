// Projects with assets, as tenants of one host.
import assert from "node:assert/strict";
import { host } from "../host/support.mjs";

// It says that it ran, and with "/via/PATH" or an X-Via header it asks the binding.
export const SCRIPT = `export default {
  fetch(request, env) {
    const url = new URL(request.url);
    if (url.pathname.startsWith("/via/")) return env.ASSETS.fetch(new Request(new URL(url.pathname.slice(4), url), request));
    return request.headers.has("x-via") ? env.ASSETS.fetch(request) : new Response("script");
  },
};`;

// The files of the tenant `name`. An array stands for files that each hold their own path.
export function project(name, files, assets = {}, { script = SCRIPT, ...config } = {}) {
  const entries = Array.isArray(files) ? files.map((file) => [file, file]) : Object.entries(files);
  return {
    [`${name}/wrangler.json`]: JSON.stringify({
      name,
      compatibility_date: "2026-01-01",
      assets: { directory: "public", ...(script && { binding: "ASSETS" }), ...assets },
      ...(script && { main: "src/index.js", no_bundle: true }),
      ...config,
    }),
    ...(script && { [`${name}/src/index.js`]: script }),
    ...Object.fromEntries(entries.map(([file, content]) => [`${name}/public/${file}`, content])),
  };
}

export async function hostProjects(t, projects, args, options) {
  const server = await host(t, Object.assign({}, ...projects), args, { threads: 2, ...options });
  // The status, and then where it redirects to or else the body.
  server.ask = async (...request) => {
    const { status, headers, body } = await server.request(...request);
    return `${status} ${headers.location ?? body}`.trimEnd();
  };
  // Compares each target's answer with what `table` has for it.
  server.table = async (tenant, table, options) => {
    const answers = {};
    for (const target of Object.keys(table)) answers[target] = await server.ask(tenant, target, options);
    assert.deepEqual(answers, table);
  };
  return server;
}
