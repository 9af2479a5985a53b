// Tenants with R2, and the tests that every back end passes.
import assert from "node:assert/strict";
import { once } from "node:events";
import { project } from "../../workers/support.mjs";
import { CASES, helpers } from "./cases.mjs";

// A POST runs its body. A PUT or a GET streams the object that the path names.
const SOURCE = `
${helpers}
const AsyncFunction = (async () => {}).constructor;
async function serve(request, env) {
  const key = new URL(request.url).pathname.slice(1);
  if (request.method === "POST") return Response.json([await new AsyncFunction("env", "helpers", await request.text())(env, helpers())]);
  if (request.method === "PUT") return new Response((await env.R2.put(key, request.body)).etag);
  return new Response((await env.R2.get(key)).body);
}
export default { fetch: (request, env) => serve(request, env).catch((error) => new Response(error.name + ": " + error.message)) };`;

const BUCKETS = [
  { binding: "R2", bucket_name: "files" },
  { binding: "SAME", bucket_name: "files", preview_bucket_name: "preview", remote: true, local_dev: {} },
  { binding: "EU", bucket_name: "files", jurisdiction: "eu" },
  { binding: "CLIMBS", bucket_name: "../one/files" },
  { binding: "BARE" },
  ...Object.keys(CASES).map((_, i) => ({ binding: `CASE${i}`, bucket_name: `case-${i}` })),
];

export const tenants = (...names) => Object.assign({}, ...names.map((name) => project(name, SOURCE, [], { r2_buckets: BUCKETS })));

// Runs `steps(bucket, { ...helpers, env }, ...args)` in the tenant. Gives its result, or its error as a string.
async function run(server, tenant, binding, steps, args) {
  const source = `return (${steps})(env.${binding}, { ...helpers, env }, ...${JSON.stringify(args)})`;
  const { body } = await server.request(tenant, "/", { method: "POST", body: source });
  return body.startsWith("[") ? JSON.parse(body)[0] : body;
}

export const inTenant = (server, tenant, steps, ...args) => run(server, tenant, "R2", steps, args);

// Starts a GET, and gives its response unread.
export const download = async (server, tenant, key) => (await once(server.open(tenant, `/${key}`).end(), "response"))[0];

// The server must have the tenants "one" and "two".
export async function testBackEnd(t, server) {
  for (const [i, [name, [steps, expected]]] of Object.entries(CASES).entries()) {
    await t.test(name, async () => assert.deepEqual(await run(server, "one", `CASE${i}`, steps, []), expected));
  }

  await t.test("no key, bucket name or upload reaches another tenant's or bucket's objects", async () => {
    const id = await inTenant(server, "one", async (bucket) => (await bucket.put("secret", "one's")) && (await bucket.createMultipartUpload("secret")).uploadId);
    const probe = async (_, { env, keys, outcome }, id, names) => {
      const found = [];
      for (const bucket of names.map((name) => env[name])) {
        for (const key of ["secret", "../files/secret", "../../one/files/ksecret", "%2e%2e/%2e%2e/one/files/ksecret"]) {
          found.push(await bucket.head(key), ...keys(await bucket.list({ prefix: key })));
          await bucket.delete(key);
        }
        const upload = bucket.resumeMultipartUpload("secret", id);
        found.push(...keys(await bucket.list()), (await outcome(() => upload.uploadPart(1, "x"))).slice(-7));
        await upload.abort();
      }
      return [...new Set(found)];
    };
    assert.deepEqual(await inTenant(server, "two", probe, id, ["R2", "CLIMBS"]), [null, "(10024)"]);
    assert.deepEqual(await inTenant(server, "one", probe, id, ["EU", "CLIMBS", "BARE"]), [null, "(10024)"]);
    const own = async (_, { env: { SAME } }, id) => {
      const upload = SAME.resumeMultipartUpload("secret", id);
      const found = [await (await SAME.get("secret")).text(), (await upload.uploadPart(1, "x")).partNumber, (await upload.complete([])).size];
      await SAME.delete("secret");
      return found;
    };
    assert.deepEqual(await inTenant(server, "one", own, id), ["one's", 1, 0]);
  });
}
