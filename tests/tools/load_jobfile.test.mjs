// How weft-load reads job files and its command line.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { load, mock, startLoad } from "../support/load.mjs";
import { ROOT } from "../support/weft.mjs";

const JOBS = `; two jobs
[global]
ioengine=microtask
number_ios=1k  ; fio's k is 1024

[a]
numjobs=2
group_reporting

[b]
stonewall
number_ios=0x10#sixteen
`;

const counts = ({ jobs }) => jobs.map((job) => `${job.jobname}/${job.groupid}:${job.read.total_ios}`).join(" ");

test("a file gives the same run with CRLF, CR, a BOM, stray spaces or capitals", async (t) => {
  for (const text of [
    JOBS,
    `\ufeff${JOBS.replaceAll("\n", "\r\n")}`,
    JOBS.replaceAll("\n", "\r").trim(),
    JOBS.replaceAll("\n", " \t\n  ").replaceAll("=", " = ").replace("[a]", "[ a ] ; first"),
    JOBS.replaceAll("\n", "\u00a0\n\u00a0 ").replaceAll("=", "\u00a0=\u00a0"),
    JOBS.replace(/global|ioengine=microtask|number_ios=1k/g, (word) => word.toUpperCase()),
  ]) assert.equal(counts(await load(t, ["j.fio"], { "j.fio": text })), "a/0:2048 b/1:16");
});

test("[global] reaches only the jobs below it, and clones are reported apart", async (t) => {
  const text = "[global]\nioengine=scope\nnumber_ios=3\n[a]\nnumjobs=2\n[global]\nnumber_ios=5\n[b]\nnew_group";
  assert.equal(counts(await load(t, ["j.fio"], { "j.fio": text })), "a/0:3 a/0:3 b/1:5");
});

test("the command line overrides a file, picks sections, or stands alone", async (t) => {
  const files = { "j.fio": JOBS };
  assert.equal(counts(await load(t, ["--number_ios=7", "j.fio"], files)), "a/0:14 b/1:7");
  assert.equal(counts(await load(t, ["j.fio", "--section=b"], files)), "b/0:16");
  assert.equal(counts(await load(t, ["--ioengine=scope", "--number_ios=2", "--name=x", "--name=y", "--number_ios", "3"])), "x/0:2 y/0:3");
});

test("a section is picked by either of its names, and --name=global goes back to the defaults", async (t) => {
  const files = { "j.fio": "[global]\nioengine=scope\nnumber_ios=1\n[a]\nname=x\n[b]\nname=y\n[c]" };
  assert.equal(counts(await load(t, ["--section=a", "--section=y", "j.fio"], files)), "x/0:1 y/0:1");
  assert.equal(counts(await load(t, ["--ioengine=scope", "--name=x", "--number_ios=1", "--name=global", "--number_ios=2", "--name=y"])), "x/0:1 y/0:2");
});

test("each file has its own [global], and waits for the one before", async (t) => {
  const files = { 1: "[global]\nnumjobs=2\n[a]", 2: "[b]" };
  assert.equal(counts(await load(t, ["--ioengine=scope", "--number_ios=1", "1", "2"], files)), "a/0:1 a/0:1 b/1:1");
});

test("counts take fio's units and arithmetic", async (t) => {
  const values = { "1kib": 1000, "1 KB": 1024, "1.5k": 1536, "010": 10, "$ncpus*4/$ncpus": 4, "(1 + ${N}) * 3 - 7/2": 12 };
  const text = Object.keys(values).map((value) => `[a]\nnumber_ios=${value}\nrandseed=0x89\ncontinue_on_error=1\n`).join("");
  const { jobs } = await load(t, ["--ioengine=scope", "j.fio"], { "j.fio": text }, { N: "4" });
  assert.deepEqual(jobs.map((job) => job.read.total_ios), Object.values(values));
});

test("includes are relative to their file, and variables come from the environment", async (t) => {
  const files = { "d/j.fio": "[${NAME}]\ninclude sub/one.fio\n", "d/sub/one.fio": "include two.fio\nioengine=scope", "d/sub/two.fio": "number_ios=${N}0" };
  assert.equal(counts(await load(t, ["d/j.fio"], files, { N: "4", NAME: "x" })), "x/0:40");
});

test("text keeps its semicolons and hashes, and a job's header replaces the global one", async (t) => {
  const { seen, port } = await mock(t);
  await load(t, ["j.fio"], { "j.fio": `[global]
    header=A: 1
    header=Content-Type: text/plain; charset=utf-8  ; a comment
    [a]
    url=http://127.0.0.1:${port}/a b;c?d=e#fragment
    header=a: 2
    body={"x": "y #z"} # another
    number_ios=1` });
  assert.deepEqual(seen.map(({ method, url, rawHeaders, body }) => [method, url, rawHeaders.join("|"), body]), [[
    "POST", "/a%20b;c?d=e", `Host|127.0.0.1:${port}|Content-Type|text/plain; charset=utf-8|a|2|Content-Length|13`, '{"x": "y #z"}',
  ]]);
});

test("a body comes whole from its file, and a method may be in any case", async (t) => {
  const { seen, url } = await mock(t);
  await load(t, [url, "--number_ios=1", "--method=put", "--name=a", "--body_file=b", "--name=b", "--stonewall", "--body_file=none"], { b: "a\0\r\n", none: "" });
  assert.deepEqual(seen.map(({ method, body }) => [method, body]), [["PUT", "a\0\r\n"], ["PUT", ""]]);
});

test("a fault in a file is reported with its line, and nothing runs", async (t) => {
  for (const [line, message] of [
    ["iodpeth=4", "j.fio:3: unknown option 'iodpeth'; did you mean 'iodepth'?"],
    ["runtime=10x", "j.fio:3: bad value '10x' for 'runtime': expected a time such as 30s; the units are us, ms, s, m, h and d"],
    ["number_ios=-1", "j.fio:3: bad value '-1' for 'number_ios': expected a whole number, which may end in k, m or g (powers of 1024)"],
    ...["20,000", "1/0", "(1", `${"(".repeat(17)}1${")".repeat(17)}`].map((value) =>
      [`rate_iops=${value}`, `j.fio:3: bad value '${value}' for 'rate_iops': expected a whole number, which may end in k, m or g (powers of 1024)`]),
    ["startdelay=1-", "j.fio:3: bad value '1-' for 'startdelay': expected a time such as 30s; the units are us, ms, s, m, h and d"],
    ["method=GET /", "j.fio:3: bad value 'GET /' for 'method': expected one word, as in PUT"],
    ["header=(a): b", "j.fio:3: bad value '(a): b' for 'header': expected NAME: VALUE"],
    ["header=a: b\n".repeat(101), "j.fio:103: bad value 'a: b' for 'header': expected at most 100 headers"],
    ["url=http://a:99999/", "j.fio:3: bad value 'http://a:99999/' for 'url': expected a valid URL, as in http://127.0.0.1:8080/path"],
    ["http_host=a", "j.fio:3: fio's option 'http_host' has no meaning in weft-load; url says where requests go"],
    ["\x1b[2Jx", "j.fio:3: unknown option ' [2Jx'"],
    ["iodepth=0", "j.fio:3: 'iodepth' must be from 1 to 65536"],
    ["iodepth", "j.fio:3: option 'iodepth' needs a value"],
    ["bs=4k", "j.fio:3: fio's option 'bs' has no meaning in weft-load"],
    ["size=1g", "j.fio:3: fio's option 'size' has no meaning in weft-load; number_ios or runtime ends a job"],
    ["ioengine=libaio", "j.fio:3: bad value 'libaio' for 'ioengine': expected one of http, js, microtask, scope, timer, mailbox"],
    ["url=localhost:80", "j.fio:3: bad value 'localhost:80' for 'url': expected a URL that starts with http:// or https://"],
    ["host=t{5..1}", "j.fio:3: bad value 't{5..1}' for 'host': expected one rising range of up to a million, as in t{1..500}.localhost"],
    ["runtime=${WEFT_UNSET}", "j.fio:3: the environment variable WEFT_UNSET is not set"],
    ["[b", "j.fio:3: expected [NAME], alone on its line"],
    ["include none.fio", "j.fio:3: none.fio: No such file or directory"],
    ["include loop.fio", "loop.fio:1: include cycle: j.fio includes itself"],
    ["time_based", "j.fio:1: job 'a': time_based needs a runtime"],
    ["", "j.fio:1: job 'a': it would never end; give it a runtime or number_ios"],
    ["\0", "j.fio: holds NUL bytes; save it as UTF-8 text"],
  ]) {
    const { code, stdout, stderr } = await load(t, ["j.fio"], { "j.fio": `[a]\r\nioengine=scope\r\n${line}\r\n`, "loop.fio": "include ./j.fio" });
    assert.deepEqual({ code, stdout, stderr }, { code: 1, stdout: "", stderr: `weft-load: ${message}\n` });
  }
});

test("a wrong call exits 2 and names the option", async (t) => {
  for (const [args, message] of [
    [["--iodpeth=1"], /unknown option '--iodpeth'; did you mean '--iodepth'/],
    [["--rw=read"], /fio's option 'rw' has no meaning/],
    [["--timeout=1"], /'timeout' is fio's other name for 'runtime'/],
    [["--runtime=1"], /the http engine needs a url/],
    [["--section=c", "j.fio"], /no job is named 'c'/],
    [[], /a JOBFILE is needed/],
  ]) {
    const { code, stderr } = await load(t, args, { "j.fio": JOBS });
    assert.match(stderr, message);
    assert.equal(code, 2);
  }
});

test("every example is a valid job file", async () => {
  const files = fs.readdirSync(path.join(ROOT, "examples/load")).filter((name) => name.endsWith(".fio"));
  const { code, stderr } = await startLoad(["--parse-only", ...files.map((name) => `examples/load/${name}`)], { cwd: ROOT }).exited;
  assert.deepEqual({ code, stderr }, { code: 0, stderr: "" });
});
