// What weft-load sends, counts and reports.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { test } from "node:test";
import { load, mock, startLoad } from "../support/load.mjs";
import { ROOT, eventually, listen, start, tempDir } from "../support/weft.mjs";

const MS = 1e6;
const lines = (...parts) => fs.readFileSync(path.join(...parts), "utf8").split("\n").slice(0, -1);
const errorCounts = (job) => Object.fromEntries(Object.entries(job.errors).map(([kind, { count }]) => [kind, count]));

async function unusedPort() {
  const server = net.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

test("its count equals nginx's access log, over HTTP and HTTPS and across reconnects", async (t) => {
  const [plain, secure] = [await unusedPort(), await unusedPort()];
  const dir = tempDir(t, { "nginx.conf": `daemon off; master_process off; pid nginx.pid; events {}
    http { access_log access.log; keepalive_requests 50;
      ${["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path .;`).join(" ")}
      server { listen 127.0.0.1:${plain}; listen 127.0.0.1:${secure} ssl; return 200 hello;
        ssl_certificate good.pem; ssl_certificate_key key.pem; } }` });
  execFileSync(path.join(ROOT, "tests/support/make-certs"), [dir]);
  const nginx = start("/usr/sbin/nginx", ["-p", dir, "-c", "nginx.conf", "-e", "error.log"]);
  t.after(() => nginx.child.kill("SIGKILL"));
  await eventually(() => fs.existsSync(path.join(dir, "nginx.pid")));

  const https = `--url=https://localhost:${secure}/`;
  const untrusted = await load(t, [https, "--number_ios=5"]);
  assert.deepEqual([untrusted.code, errorCounts(untrusted.job)], [1, { tls: 1 }]);
  const { code, jobs } = await load(t, [
    "--iodepth=8", "--name=plain", `--url=http://127.0.0.1:${plain}/`, "--runtime=300ms", "--numjobs=2", "--group_reporting",
    "--name=secure", https, `--ca_file=${dir}/ca.pem`, "--number_ios=500",
  ]);
  nginx.child.kill("SIGQUIT");
  await nginx.exited;
  assert.deepEqual([code, jobs[1].read.total_ios, jobs[1].read.io_bytes], [0, 500, 2500]);
  assert.equal(lines(dir, "access.log").length, jobs[0].read.total_ios + 500);
});

test("a stall shows in every request that fell due during it, and percentiles match the log", async (t) => {
  const { url } = await mock(t, (response, n) => (n === 50 ? setTimeout(() => response.end(), 1000) : response.end()));
  const { job, cwd, stderr } = await load(t, [url, "--rate_iops=200", "--number_ios=400", "--write_lat_log=x"]);
  assert.equal(job.read.total_ios, 400);
  for (const kind of ["lat", "clat"]) {
    const exact = lines(cwd, `x_${kind}.1.log`).map((line) => Number(line.split(", ")[1]));
    // The request that was due k intervals into the stall waited at least for the rest of it.
    if (kind === "lat") for (let k = 0; k < 200; k++) assert.ok(exact[50 + k] >= (999 - 5 * k) * MS);
    exact.sort((a, b) => a - b);
    const { min, max, percentile } = job.read[`${kind}_ns`];
    assert.deepEqual([exact.length, min, max], [400, exact[0], exact[399]]);
    for (const [percent, value] of Object.entries(percentile)) {
      assert.ok(Math.abs(value / exact[Math.ceil(percent * 4) - 1] - 1) < 0.01, `${kind} ${percent}`);
    }
  }
  assert.match(stderr, /could not keep the rate of 200\/s: \d+ requests went out late.*all connections were busy/);
});

test("a rate that cannot be kept is said so, and what was never sent is counted", async (t) => {
  const { job } = await load(t, ["--ioengine=microtask", "--rate_iops=1000000000", "--runtime=200ms"]);
  assert.match(job.warning, /^could not keep the rate/);
  assert.ok(Math.abs(job.read.total_ios + job.read.drop_ios - 2e8) <= 1);
});

test("each slot has its own connection, and the ramp is sent but not counted", async (t) => {
  const { url, seen } = await mock(t, (response) => (response.write("a"), setImmediate(() => response.end("bc"))));
  const { job } = await load(t, [url, "--iodepth=5", "--rate_iops=200", "--ramp_time=100ms", "--runtime=200ms"]);
  assert.deepEqual([seen.length, job.read.total_ios, job.read.io_bytes], [60, 40, 120]);
  assert.equal(new Set(seen.map(({ port }) => port)).size, 5);
});

test("stonewall, startdelay and thinktime hold requests back", async (t) => {
  const { url, seen } = await mock(t);
  const { cwd, jobs } = await load(t, [url, "--number_ios=3", "--name=a", "--host=a", "--startdelay=100ms", "--thinktime=50ms",
    "--write_lat_log", "--name=b", "--host=b", "--stonewall"]);
  assert.equal(seen.map(({ host }) => host).join(""), "aaabbb");
  lines(cwd, "a_lat.1.log").forEach((line, i) => assert.ok(parseInt(line) >= 100 + 50 * i));
  assert.deepEqual(jobs.map((job) => job.groupid), [0, 1]);
});

test("each clone draws its own startdelay from a range", async (t) => {
  const { cwd } = await load(t, ["--ioengine=scope", "--number_ios=1", "--numjobs=8", "--startdelay=400ms-100ms", "--write_lat_log=x"]);
  const starts = [1, 2, 3, 4, 5, 6, 7, 8].map((n) => parseInt(lines(cwd, `x_lat.${n}.log`)[0]));
  assert.ok(Math.min(...starts) >= 100 && Math.max(...starts) >= 300, String(starts));
});

test("exitall ends the rest of its group, and no other job", async (t) => {
  const { code, jobs } = await load(t, ["--ioengine=timer", "--name=first", "--number_ios=5", "--exitall", "--name=long", "--runtime=1h",
    "--name=waiting", "--startdelay=1h", "--runtime=1h", "--name=apart", "--new_group", "--number_ios=100"]);
  assert.deepEqual([code, jobs[0].read.total_ios, jobs[2].read.total_ios, jobs[3].read.total_ios], [0, 5, 0, 100]);
});

test("memory does not grow with the number of requests", async (t) => {
  // Its peak is read when the job that follows has begun to wait for an answer.
  const { url, seen } = await mock(t, () => {});
  const peak = async (count) => {
    const { child, exited } = startLoad(["--name=a", "--ioengine=microtask", `--number_ios=${count}`, "--name=b", "--stonewall", url, "--number_ios=1"]);
    await eventually(() => seen.pop());
    const status = fs.readFileSync(`/proc/${child.pid}/status`, "utf8");
    child.kill("SIGINT");
    await exited;
    return Number(/VmHWM:\s*(\d+) kB/.exec(status)[1]);
  };
  const [few, many] = [await peak(1), await peak("2m")];
  assert.ok(many - few < 6000, `${few} kB, then ${many} kB`);
});

test("hosts are taken in turn, or by a seeded Zipf law", async (t) => {
  const hosts = async (...args) => {
    const { url, seen } = await mock(t);
    await load(t, [url, ...args]);
    return seen.map(({ host }) => host);
  };
  assert.deepEqual(await hosts("--host=t{08..10}.test", "--random_distribution=sequential", "--number_ios=4"),
    ["t08.test", "t09.test", "t10.test", "t08.test"]);
  const zipf = ["--host={1..4}", "--random_distribution=zipf:1", "--number_ios=1000"];
  const picked = await hosts(...zipf);
  for (const rank of [1, 2, 3, 4]) assert.ok(Math.abs(picked.filter((host) => host === String(rank)).length - 480 / rank) < 45);
  assert.deepEqual(await hosts(...zipf, "--number_ios=50"), picked.slice(0, 50));
  assert.notDeepEqual(await hosts(...zipf, "--number_ios=50", "--randseed=2"), picked.slice(0, 50));
});

test("Poisson arrivals vary with the seed around the rate", async (t) => {
  const { jobs } = await load(t, ["--ioengine=scope", "--rate_iops=10000", "--rate_process=poisson", "--runtime=100ms", "--numjobs=8"]);
  const totals = jobs.map((job) => job.read.total_ios);
  assert.ok(totals.every((total) => Math.abs(total - 1000) < 130) && new Set(totals).size > 4, String(totals));
});

test("errors are counted by kind, and set the exit status", async (t) => {
  const faults = [
    (response) => response.end(),
    (response) => response.writeHead(503).end(),
    (response) => response.socket.destroy(),
    (response) => response.socket.end("nonsense\r\n"),
    (response) => response.write("part", () => response.socket.destroy()),
    () => {},
  ];
  const { url } = await mock(t, (response, n) => faults[n % 6](response));
  const { code, job, stderr } = await load(t, [url, "--body=x", "--number_ios=6", "--request_timeout=1s"]);
  assert.deepEqual(errorCounts(job), { timeout: 1, closed: 2, protocol: 1, status: 1 });
  assert.deepEqual([code, job.error, job.total_err, job.read.total_ios, job.read.lat_ns.N], [1, 5, 5, 2, 3]);
  assert.match(stderr, /^weft-load: http: 1 status error: unexpected status 503$/m);
  const strict = await load(t, [url, "--number_ios=6", "--expect_status=5xx", "--continue_on_error=none"]);
  assert.deepEqual([strict.job.read.total_ios, errorCounts(strict.job)], [1, { status: 1 }]);
});

test("a refused connection ends the job at once, with its address", async (t) => {
  const port = await unusedPort();
  const { code, job, stderr, cwd } = await load(t, [`--url=http://127.0.0.1:${port}/`, "--runtime=1h", "--html=r"]);
  assert.doesNotMatch(lines(cwd, "r").join(""), /<svg/);
  assert.equal(stderr, `weft-load: http: 1 connect error: 127.0.0.1:${port}: Connection refused\n`);
  assert.deepEqual([code, job.error, job.read.total_ios], [1, 111, 0]);
});

test("Ctrl-C still reports, after a live status line", async (t) => {
  const { url } = await mock(t, (response, n) => n < 7 && response.end());
  const run = startLoad([url, "--runtime=1h", "--eta=always", "--name=now", "--name=never", "--stonewall"]);
  await eventually(() => /Jobs: 1 of 2: \[0\.\d%\]\[r=0 IOPS\]\[errors=0\]\[eta \d+m:\d\ds\]/.test(run.output.stderr));
  run.child.kill("SIGINT");
  const { code, stdout } = await run.exited;
  assert.equal(code, 130);
  assert.match(stdout, /\(interrupted\)\n\nnow: \(groupid=0, jobs=1\): err= 0.*99\.00th=.*answered=7, errors=0, dropped=0\n$/s);
});

test("latency_target finds the rate that one slot of 50 ms can bear, or says that none will do", async (t) => {
  const timer = ["--ioengine=timer", "--timer_delay=50ms", "--latency_window=250ms"];
  const found = await load(t, [...timer, "--latency_target=200ms", "--rate_iops=32"]);
  // Request k is answered at 50(k + 1) ms at the soonest: at 64 a second, the sixth is too late.
  assert.ok(found.job.latency_rate_iops >= 4 && found.job.latency_rate_iops < 64);
  assert.ok(found.job.read.lat_ns.max <= 200 * MS);
  assert.equal(found.code, 0);
  const none = await load(t, [...timer, "--latency_target=10ms", "--rate_iops=8"]);
  assert.deepEqual([none.code, none.stderr], [1, "weft-load: timer: 1 target error: no rate met latency_target, down to 4/s\n"]);
});

test("a search that is interrupted before any rate has passed reports none", async (t) => {
  const { url, seen } = await mock(t);
  const run = startLoad([url, "--output-format=json", "--latency_target=1s", "--latency_window=1h"]);
  await eventually(() => seen.length);
  run.child.kill("SIGINT");
  assert.equal(JSON.parse((await run.exited).stdout).jobs[0].latency_rate_iops, 0);
});

test("each in-process engine does exactly number_ios", async (t) => {
  const engines = ["microtask", "scope", "timer", "mailbox", "js"];
  const { code, jobs } = await load(t, [
    "--number_ios=5000", "--iodepth=50", "--filename=f.js", "--url=http://shop/a?b", "--body=hi",
    ...engines.flatMap((engine) => [`--name=${engine}`, `--ioengine=${engine}`]),
  ], { "f.js": `import "cloudflare:workers"; import "node:process";
  export default { async fetch(request, env, ctx) {
    ctx.waitUntil(null);
    await caches.default.put(request.url, new Response("kept nowhere"));
    if (await caches.default.match(request.url)) throw new Error("kept");
    const right = request.url === "http://shop/a?b" && (await request.text()) === "hi";
    return new Response(new Blob(["abc"]).stream().pipeThrough(new TransformStream()), { status: right ? 200 : 500 });
  } };` });
  assert.deepEqual([code, jobs.map((job) => job.read.total_ios)], [0, engines.map(() => 5000)]);
  assert.equal(jobs[4].read.io_bytes, 15000);
  assert.ok(jobs[2].read.lat_ns.min >= MS);
});

test("a function that throws, hangs, spins or does not load is an error", async (t) => {
  for (const [source, message] of [
    ["export default { fetch() { throw new Error('boom'); } };", /2 script errors, the first: Error: boom .*f\.js:1/],
    ["export default { fetch: () => 5 };", /2 script errors, the first: TypeError/],
    ["export default { fetch: () => new Promise(() => {}) };", /2 timeout errors/],
    ["export default { fetch() { for (;;); } };", /timeout/],
    ["export default {", /1 script error: SyntaxError/],
    ["export const x = 1;", /f\.js: expected `export default { fetch }`/],
  ]) {
    const { code, stderr } = await load(t, ["--ioengine=js", "--filename=f.js", "--number_ios=2", "--iodepth=2", "--request_timeout=500ms"], { "f.js": source });
    assert.match(stderr, message);
    assert.equal(code, 1);
  }
});

test("cpus_allowed pins a job's thread", async (t) => {
  const allowed = (file) => /Cpus_allowed_list:\s*(\S+)/.exec(fs.readFileSync(file, "utf8"))[1];
  const cpu = String(parseInt(allowed("/proc/self/status")));
  const port = await listen(t, net.createServer());
  const { child, exited } = startLoad([`--url=http://127.0.0.1:${port}/`, "--number_ios=1", `--cpus_allowed=${cpu}`]);
  const tasks = `/proc/${child.pid}/task`;
  await eventually(() => fs.readdirSync(tasks).some((task) => allowed(`${tasks}/${task}/status`) === cpu));
  child.kill("SIGTERM");
  assert.equal((await exited).code, 143);
});

test("cpus_allowed_policy=split counts across all jobs", async (t) => {
  const allowed = (file) => /Cpus_allowed_list:\s*(\S+)/.exec(fs.readFileSync(file, "utf8"))[1];
  const [first, second] = allowed("/proc/self/status").split(",").flatMap((range) => {
    const low = parseInt(range);
    return range.includes("-") ? [low, low + 1] : [low];
  });
  if (second === undefined) return t.skip("it takes two CPUs");
  const server = await mock(t, () => {});
  const { child, exited } = startLoad([server.url, "--number_ios=1", `--cpus_allowed=${first},${second}`,
    "--cpus_allowed_policy=split", "--name=a", "--name=b", "--numjobs=3", "--name=c", "--name=d"]);
  t.after(() => (child.kill("SIGKILL"), exited));
  await eventually(() => server.seen.length === 6);
  const tasks = `/proc/${child.pid}/task`;
  const lists = fs.readdirSync(tasks).filter((task) => fs.readFileSync(`${tasks}/${task}/comm`, "utf8").startsWith("weft"))
    .map((task) => allowed(`${tasks}/${task}/status`));
  assert.deepEqual([first, second].map((cpu) => lists.filter((list) => list === String(cpu)).length), [3, 3]);
});

test("the HTML report stands alone, and names and URLs stay text in it and in JSON", async (t) => {
  const [name, url] = [`<script>"a"\\&\t</script>`, "http://a/<img>'"];
  const { job, cwd } = await load(t, ["--html=r.html", `--name=${name}`, `--url=${url}`, "--header=Key: secret", "--ioengine=timer", "--number_ios=100"]);
  const html = fs.readFileSync(path.join(cwd, "r.html"), "utf8");
  assert.deepEqual([job.jobname, job["job options"]], [name, { ioengine: "timer", number_ios: "100", url }]);
  assert.match(html, /&#60;script&#62;&#34;a&#34;.*url=http:\/\/a\/&#60;img&#62;&#39;/s);
  assert.doesNotMatch(html, /<script|<img|src=|href=|nan|inf|secret/);
  assert.deepEqual([html.match(/<svg/g).length, html.match(/<polyline/g).length], [3, 4]);
});

test("every report is valid UTF-8, whatever the job file was", async (t) => {
  const files = { "j.fio": Buffer.concat([Buffer.from("[é"), Buffer.from("\xe9\xf0\x9f]\nioengine=scope\nnumber_ios=1", "latin1")]) };
  for (const format of ["normal", "json", "html"]) {
    const { cwd } = await load(t, [`--output-format=${format}`, "--output=out", "j.fio"], files);
    assert.match(new TextDecoder("utf-8", { fatal: true }).decode(fs.readFileSync(path.join(cwd, "out"))), /é\ufffd\ufffd/);
  }
});

test("in the plots over time, a job comes after those that it waited for", async (t) => {
  const { stdout } = await load(t, ["--output-format=html", "--ioengine=timer", "--number_ios=100", "--name=a", "--name=b", "--stonewall"]);
  const plot = stdout.split("<svg")[2];
  const [a, b] = [...plot.matchAll(/points='([^']*) '/g)].map(([, points]) => points.split(" ").map(parseFloat));
  assert.ok(a.at(-1) < b[0], `${a} then ${b}`);
});

test("a report or log that cannot be written is an error", async (t) => {
  const job = ["--ioengine=scope", "--number_ios=1"];
  for (const [option, message] of [
    ["--output=no/r", "no/r: No such file or directory"],
    ["--output=/dev/full", "/dev/full: No space left on device"],
    ["--write_lat_log=no/r", "scope: 1 local error: no/r_lat.1.log: No such file or directory"],
  ]) {
    const { code, stderr } = await load(t, [...job, option]);
    assert.deepEqual([code, stderr], [1, `weft-load: ${message}\n`]);
  }
});
