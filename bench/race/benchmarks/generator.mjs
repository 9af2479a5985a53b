import fs from "node:fs";
import path from "node:path";
import { serving } from "../contenders.mjs";
import { CONNECTIONS, wrk } from "../load.mjs";
import { CPUS, start } from "../processes.mjs";
import { race } from "../race.mjs";
import { BUILD, HELLO } from "../workloads.mjs";

const NGINX = `daemon off; master_process off; pid nginx.pid; events {}
  http { access_log off; keepalive_requests 1000000000;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server { listen 127.0.0.1:$PORT; return 200 ${HELLO.answer}; } }`;

/** User and system time of the children that have ended. Linux gives it in hundredths. */
function childSeconds() {
  const stat = fs.readFileSync("/proc/self/stat", "latin1");
  const [user, system] = stat.slice(stat.lastIndexOf(")") + 2).split(" ").slice(13, 15);
  return (Number(user) + Number(system)) / 100;
}

/** @param {number} port @param {number} seconds @returns {Promise<number>} how many were answered */
async function weftLoad(port, seconds) {
  const output = await start(CPUS.load, [
    path.join(BUILD, "weft-load"), "--output-format=json", `--url=http://127.0.0.1:${port}/`,
    `--iodepth=${CONNECTIONS}`, `--runtime=${seconds}`,
  ]).output;
  return JSON.parse(output).jobs[0].read.total_ios;
}

/** @type {import("../race.mjs").Benchmark} */
export default {
  about: "weft-load and wrk against nginx, by the CPU time of the generator",
  run: (settings) =>
    serving("nginx", { source: NGINX }, (server) =>
      race(settings, ["weft-load", "wrk"], async (name) => {
        const title = `generator, ${CONNECTIONS} connections`;
        const before = childSeconds();
        const requests = await (name === "wrk" ? wrk(server, HELLO, settings) : weftLoad(server.port, settings.seconds));
        return [
          [{ title, unit: "requests per CPU second", better: "higher" }, requests / (childSeconds() - before)],
          [{ title, unit: "requests per second", better: "higher" }, requests / settings.seconds],
        ];
      })),
};
