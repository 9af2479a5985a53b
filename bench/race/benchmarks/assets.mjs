import fs from "node:fs";
import path from "node:path";
import { serving } from "../contenders.mjs";
import { CONNECTIONS, cpuRate } from "../load.mjs";
import { race } from "../race.mjs";
import { scratch } from "../workloads.mjs";

const PAGES = 200;
const SIZES = { "1 KiB": 1024, "256 KiB": 256 * 1024 };

// nginx keeps its files open, as one that is tuned for a static site does, and sends the same headers.
/** @param {string} root @param {boolean} sendfile */
const nginxConfig = (root, sendfile) => `daemon off; master_process off; pid nginx.pid; events {}
  http { access_log off; keepalive_requests 1000000000; open_file_cache max=1000; open_file_cache_valid 60s;
    sendfile ${sendfile ? "on" : "off"}; tcp_nopush on; types { text/css css; } charset utf-8; charset_types text/css;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server { listen 127.0.0.1:$PORT; root ${root}; add_header Cache-Control "public, max-age=0, must-revalidate"; } }`;

/** A project with a script and some pages, beside the files that are asked for. */
function makeSite() {
  const project = fs.mkdtempSync(path.join(scratch, "assets-"));
  const root = path.join(project, "public");
  /** @param {string} name @param {string} text */
  const write = (name, text) => {
    fs.mkdirSync(path.dirname(path.join(project, name)), { recursive: true });
    fs.writeFileSync(path.join(project, name), text);
  };
  const config = { name: "site", main: "src/index.js", no_bundle: true, compatibility_date: "2026-01-01", assets: { directory: "public" } };
  write("wrangler.json", JSON.stringify(config));
  write("src/index.js", "export default { fetch: () => new Response(null, { status: 404 }) };");
  for (let i = 0; i < PAGES; i++) write(`public/posts/${i}.html`, `<h1>Post ${i}</h1>`);
  const workloads = Object.entries(SIZES).map(([name, size]) => {
    const [target, answer] = [`/static/${size}.css`, "a { color: red }\n".padEnd(size, "/* padding */\n")];
    write(`public${target}`, answer);
    return { name, target, answer };
  });
  return { project, root, workloads };
}

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: "a small and a large static asset, beside nginx with and without sendfile",
  run(settings) {
    const { project, root, workloads } = makeSite();
    const labels = settings.pick(["weft", "nginx"]).flatMap((name) => (name === "nginx" ? [name, "nginx sendfile"] : name));
    return race(settings, labels, (label) => {
      const [name, sendfile] = label.split(" ");
      return serving(name, { source: name === "nginx" ? nginxConfig(root, Boolean(sendfile)) : project }, async (server) => {
        /** @type {import("../race.mjs").Figure[]} */
        const figures = [];
        for (const workload of workloads) {
          const title = `an asset of ${workload.name}, ${CONNECTIONS} connections`;
          figures.push([{ title, unit: "requests per CPU second", better: "higher" }, await cpuRate(server, workload, settings)]);
        }
        return figures;
      });
    });
  },
};
