// What the tests that span all stores share: tenants that run stores_app.js, and their records.
import assert from "node:assert/strict";
import fs from "node:fs";
import { Host, keepAlive, stopAfter } from "../host/support.mjs";
import { serve } from "../support/weft.mjs";
import { project } from "../workers/support.mjs";

// The last three are ways to use a Durable Object's storage.
export const STORES = process.env.WEFT_TEST_STORES?.split(",") ?? ["kv", "d1", "r2", "multipart", "keys", "transaction", "sql"];

const APP = fs.readFileSync(new URL("stores_app.js", import.meta.url), "utf8");
const BINDINGS = {
  name: "records",
  kv_namespaces: [{ binding: "KV", id: "records" }],
  d1_databases: [{ binding: "DB", database_name: "records", database_id: "records" }],
  r2_buckets: [{ binding: "BUCKET", bucket_name: "records" }],
  durable_objects: { bindings: [{ name: "RECORDS", class_name: "Records" }] },
  migrations: [{ tag: "v1", new_sqlite_classes: ["Records"] }],
};

// The files of tenants, whose configs are all the same.
export const tenants = (names, config = {}) => Object.assign({}, ...names.map((name) => project(name, APP, [], { ...BINDINGS, ...config })));

class StoreHost extends Host {
  // Gives the body, or "error: " and the body.
  async ask(tenant, target, options) {
    const { status, body } = await this.request(tenant, target, { agent: this.agent, ...options });
    return status === 200 ? body : `error: ${body}`;
  }

  async change(tenant, target) {
    const body = await this.ask(tenant, target);
    return body === `done ${target}` ? "done" : body;
  }

  put(tenant, store, slot, version, size = 100) {
    return this.change(tenant, `/${store}/put/${slot}/${version}/${size}`);
  }

  remove(tenant, store, slot) {
    return this.change(tenant, `/${store}/remove/${slot}`);
  }

  read(tenant, store, slot) {
    return this.ask(tenant, `/${store}/get/${slot}`);
  }

  evaluate(tenant, body) {
    return this.ask(tenant, "/", { method: "POST", body });
  }

  async writes(tenant, store, slot, version, size) {
    assert.equal(await this.put(tenant, store, slot, version, size), "done", `${tenant} writes ${slot} to ${store}`);
  }

  // A version of 0 stands for no record.
  async has(tenant, store, slot, version) {
    assert.deepEqual([store, slot, await this.read(tenant, store, slot)], [store, slot, version ? `${tenant} ${version}` : "absent"]);
  }

  async crash() {
    this.expectedExit = "SIGKILL";
    this.child.kill("SIGKILL");
    await this.stop();
  }
}

// Serves the tenants in `dir` with their data in `data`, and stops when the test ends.
export async function serveStores(t, dir, data, args = [], { threads = 2, ...options } = {}) {
  let server;
  t.after(() => stopAfter(t, server));
  const flags = ["--data-dir", data, "--threads", String(threads), "--cpu-ms", "60000", "--queue-ms", "60000", "--admin", "127.0.0.1:0"];
  server = new StoreHost(await serve(t, [dir, ...flags, ...args], options), dir);
  server.agent = keepAlive(t);
  return server;
}

// Runs `task` for all stores at once.
export const eachStore = (task) => Promise.all(STORES.map(task));

export const filesIn = (folder) => fs.readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`).filter((file) => fs.statSync(file).isFile());
