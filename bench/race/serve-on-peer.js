// Serves a function on Bun or Deno, each on its own server. Arguments: FILE PORT ENV_AS_JSON.
const { Bun, Deno, process } = /** @type {any} */ (globalThis);
const [file, port, variables] = process.argv.slice(2);
const { default: app } = await import(file);
const env = JSON.parse(variables);
const address = { hostname: "127.0.0.1", port: Number(port) };

// A handler that needs no variables is called directly, so that it pays for no wrapper.
const fetch = Object.keys(env).length ? (/** @type {Request} */ request) => app.fetch(request, env) : app.fetch;

if (Bun) Bun.serve({ ...address, fetch, development: false });
else Deno.serve(address, fetch);

export {};
