// Usage: node run.mjs WPT [WORD]...
//
// Runs those .any.js tests of a web-platform-tests checkout that are in AREAS and whose path holds
// one of the words, if there are any. It fails unless just those in known-failures.txt fail.
// Those of fetch/api run twice: with --browser-fetch, and without.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { run } from "../support/weft.mjs";

const FETCH_AREAS = ["headers", "request", "response", "body"].map((each) => `fetch/api/${each}`);
const AREAS = [
  "streams", "url", "encoding", "WebCryptoAPI", ...FETCH_AREAS, "fetch/data-urls", "compression", "urlpattern", "FileAPI/blob", "FileAPI/file",
  "xhr/formdata", "dom/abort", "dom/events", "console", "hr-time", "user-timing", "webidl/ecmascript-binding/es-exceptions",
  ...["atob", "microtask-queuing", "structured-clone", "timers"].map((each) => `html/webappapis/${each}`),
];
const BROWSER = "--browser-fetch";
const IN_PRELUDE = /\/common\/(subset-tests(-by-key)?|sab|gc)\.js$/;
const ALIASES = { "/resources/WebIDLParser.js": "/resources/webidl2/lib/webidl2.js" };
const LIMIT_MS = 600000;

const [checkout, ...words] = process.argv.slice(2);
const root = path.resolve(checkout ?? ".");
if (!fs.existsSync(path.join(root, "resources/testharness.js"))) {
  console.error(`${root} is not a checkout of the web-platform-tests: it has no resources/testharness.js`);
  process.exit(2);
}

const own = (name) => fs.readFileSync(new URL(name, import.meta.url), "utf8");
const linesOf = (name) => own(name).split(/\r?\n/).filter((line) => /^[^#]/.test(line));
const skipped = linesOf("skipped.txt").map((line) => new RegExp(line));
const known = linesOf("known-failures.txt").map((line) => {
  const [, unguarded, file, pattern] = /^(unguarded )?(\S+) (.*)/.exec(line);
  return { line, unguarded, file, pattern: new RegExp(pattern), used: false };
});

function* walk(folder) {
  if (!fs.existsSync(path.join(root, folder))) return;
  for (const entry of fs.readdirSync(path.join(root, folder), { withFileTypes: true })) {
    if (entry.isDirectory()) yield* walk(`${folder}/${entry.name}`);
    else if (entry.name.endsWith(".any.js")) yield `${folder}/${entry.name}`;
  }
}

// Tests fetch their data. A URL's path has no "..", so this stays inside the checkout.
const fileOf = (url) => path.join(root, ALIASES[url.pathname] ?? url.pathname);
const server = http.createServer((request, response) => {
  fs.readFile(fileOf(new URL(request.url, "http://wpt")), (error, bytes) => response.writeHead(error ? 404 : 200).end(bytes));
});
await once(server.listen(0, "127.0.0.1"), "listening");
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "weft-wpt-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }));

/** The test with all that it needs, as one classic script. */
function scriptFor(name) {
  const url = new URL(name, `http://127.0.0.1:${server.address().port}`);
  const read = (relative) => fs.readFileSync(fileOf(new URL(relative, url)), "utf8");
  const source = read(url);
  const helpers = [...source.matchAll(/^\/\/ META: script=(\S+)/gm)].map((match) => match[1]).filter((each) => !IN_PRELUDE.test(each));
  const strict = /^["']use strict["']/m.test(source) ? '"use strict";' : "";
  const parts = [read("/resources/testharness.js"), own("prelude.js"), ...helpers.map(read), source];
  return [`${strict}const TEST_URL = ${JSON.stringify(url)};`, ...parts].join("\n;");
}

/** Resolves with { passed, title, message } for each subtest, and a failure if the file did not finish. */
async function resultsOf(name, flags) {
  const file = path.join(scratch, name.replaceAll("/", "-") + flags);
  try {
    fs.writeFileSync(file, scriptFor(name));
  } catch (error) {
    return [{ passed: false, title: "(the file)", message: error.message }];
  }
  const { code, signal, stdout, stderr } = await run(["run", ...flags, "--script", file], { timeout: LIMIT_MS });
  const results = stdout.split("\n").filter((line) => line.startsWith("RESULT ")).map((line) => {
    const [passed, title, message] = JSON.parse(line.slice("RESULT ".length));
    return { passed: passed === "true", title, message };
  });
  if (code === 0 && /^COMPLETE$/m.test(stdout)) return results;
  return [...results, { passed: false, title: "(the file)", message: `it did not finish (${signal ?? code}): ${stderr}` }];
}

const scores = AREAS.flatMap((area) => (FETCH_AREAS.includes(area) ? [[BROWSER], []] : [[]]).map((flags) => ({ area, flags, passed: 0, failed: 0, skipped: 0 })));
const wanted = scores.flatMap((score) => [...walk(score.area)].map((name) => ({ name, score })))
  .filter(({ name }) => !words.length || words.some((word) => name.includes(word)));
const queue = wanted.values();
let unexpected = 0;

async function work() {
  for (const { name, score } of queue) {
    if (skipped.some((pattern) => pattern.test(name))) {
      score.skipped++;
      continue;
    }
    const excuses = known.filter(({ file, unguarded }) => file === name && !(unguarded && score.flags.length));
    for (const { passed, title, message } of await resultsOf(name, score.flags)) {
      const excuse = excuses.find(({ pattern }) => pattern.test(title));
      score[passed ? "passed" : "failed"]++;
      if (passed) continue;
      if (excuse) excuse.used = true;
      else console.log(`FAIL ${[name, ...score.flags].join(" ")}: ${JSON.stringify(title)}: ${message}`);
      unexpected += !excuse;
    }
    for (const { line } of excuses.filter(({ used }) => !used)) {
      unexpected++;
      console.log(`FIXED ${line}: take it out of known-failures.txt`);
    }
  }
}

await Promise.all(Array.from({ length: os.availableParallelism() }, work));
server.close();
const ran = scores.filter(({ passed, failed }) => passed + failed);
for (const { area, flags, passed, failed, skipped: files } of ran) {
  console.log(`${[area, ...flags].join(" ")}: ${passed} of ${passed + failed} (${(Math.floor((1000 * passed) / (passed + failed)) / 10).toFixed(1)}%), ${files} files skipped`);
}
console.log(ran.length ? `${unexpected} unexpected` : "no test was run");
process.exitCode = unexpected || !ran.length ? 1 : 0;
