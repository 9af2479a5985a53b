// Tenants with one class of Durable Objects, whose code comes with each request.
import fs from "node:fs";
import path from "node:path";
import { Host, stopAfter } from "../../host/support.mjs";
import { serve, tempDir, threadCount } from "../../support/weft.mjs";

export const fixture = (name) => fs.readFileSync(new URL(name, import.meta.url), "utf8");

export const tenant = (name, source = fixture("evaluator.js"), config = {}) => ({
  [`${name}/index.js`]: source,
  [`${name}/wrangler.json`]: JSON.stringify({
    name,
    main: "index.js",
    no_bundle: true,
    compatibility_date: "2026-01-01",
    durable_objects: { bindings: [{ name: "SUBJECTS", class_name: "Subject" }] },
    migrations: [{ tag: "v1", new_sqlite_classes: ["Subject"] }],
    ...config,
  }),
});

// A served folder that keeps its data from one server to the next.
export class Site {
  constructor(t, files, args = [], options = {}) {
    t.after(() => stopAfter(t, this.server));
    Object.assign(this, { t, args, options, dir: tempDir(t, files) });
  }

  async start() {
    const args = [this.dir, "--threads", String(threadCount()), "--admin", "127.0.0.1:0", ...this.args];
    this.server = new Host(await serve(this.t, args, this.options), this.dir);
    return this;
  }

  async kill() {
    this.server.child.kill("SIGKILL");
    await this.server.exited;
  }

  // Runs the source of `steps` in the object "TENANT/NAME", and gives its result or its error's message.
  async run(object, steps, ...args) {
    const [name, id] = object.split("/");
    const { status, body } = await this.server.request(name, `/${id}`, { method: "POST", body: JSON.stringify([String(steps), args]) });
    return status === 200 ? JSON.parse(body).value : status === 422 ? body : status;
  }

  databases(name) {
    const folder = path.join(this.dir, ".weft/tenants", name);
    const files = fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true }) : [];
    return files.filter((file) => file.endsWith(".sqlite")).sort();
  }
}
