// Usage: node run.mjs HOST TEST262 [WORD]...
//
// Runs the tests of a test262 checkout whose path holds one of the words, or all of them. It fails
// unless exactly those in known-failures.txt fail.
import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";

const LIMIT_MS = 60000;

const [host, checkout, ...words] = process.argv.slice(2);
const root = path.resolve(checkout, "test");
if (!fs.existsSync(path.join(checkout, "harness", "assert.js"))) {
  console.error(`${checkout} is not a checkout of test262: it has no harness/assert.js`);
  process.exit(2);
}

const listed = (name) => new Set(
  fs.readFileSync(new URL(name, import.meta.url), "utf8").split("\n").filter((line) => /^[^#]/.test(line)),
);
const known = listed("known-failures.txt");
const skipped = listed("skipped.txt");

function* walk(folder) {
  for (const entry of fs.readdirSync(path.join(root, folder), { withFileTypes: true })) {
    const name = folder + entry.name;
    if (entry.isDirectory()) yield* walk(`${name}/`);
    else if (name.endsWith(".js") && !name.includes("_FIXTURE")) yield name;
  }
}

/** The little of YAML that the tests' metadata uses. */
function readMetadata(name) {
  const text = /\/\*---([^]*?)---\*\//.exec(fs.readFileSync(path.join(root, name), "latin1"))[1];
  const list = (key) => {
    const [, inline, block] = new RegExp(`^\\s*${key}:\\s*(?:\\[([^\\]]*)\\]|((?:\\s+- .*)+))`, "m").exec(text) ?? [];
    return (inline ?? block ?? "").match(/\w[\w.\-/]*/g) ?? [];
  };
  return {
    flags: list("flags"),
    features: list("features"),
    includes: list("includes"),
    throws: /^negative:[^]*?type: *(\w+)/m.exec(text)?.[1],
  };
}

/** A line for the host for each way in which the test is to run. */
function requestsFor(name, { flags, includes, features }) {
  const has = (flag) => flags.includes(flag);
  const harness = has("raw") ? [] : ["assert.js", "sta.js", ...has("async") ? ["doneprintHandle.js"] : [], ...includes];
  const files = [path.join(root, name), ...harness.map((file) => path.join(root, "../harness", file))];
  const blocks = name.includes("Atomics/") && !has("CanBlockIsFalse");
  let modes = ["sloppy", "strict"];
  if (has("module")) modes = ["module"];
  else if (has("onlyStrict")) modes = ["strict"];
  else if (has("noStrict") || has("raw")) modes = ["sloppy"];
  const needs = [has("async") && "async", blocks && "block", features.includes("IsHTMLDDA") && "all"].filter(Boolean);
  return modes.map((mode) => [[mode, ...needs].join(" "), ...files].join("\t"));
}

class Host {
  #process;
  #lines;

  /** Resolves with its answer. A host that crashes or hangs is replaced. */
  async ask(request) {
    if (!this.#process) {
      this.#process = spawn(host, [], { stdio: ["pipe", "pipe", "inherit"] });
      this.#lines = readline.createInterface({ input: this.#process.stdout })[Symbol.asyncIterator]();
    }
    const timer = setTimeout(() => this.#process.kill("SIGKILL"), LIMIT_MS);
    this.#process.stdin.write(`${request}\n`);
    const { value } = await this.#lines.next();
    clearTimeout(timer);
    if (value === undefined) this.#process = undefined;
    return value ?? "host\tit crashed or ran out of time";
  }

  close() {
    this.#process?.stdin.end();
  }
}

/** Resolves with why the test failed, if it did. */
async function failureOf(runner, name, metadata) {
  for (const request of requestsFor(name, metadata)) {
    const [outcome, text] = (await runner.ask(request)).split("\t");
    if (outcome === (metadata.throws ?? "ok")) continue;
    return `${request.split("\t")[0]}: ${outcome === "ok" ? `no ${metadata.throws}` : text}`;
  }
  return undefined;
}

const count = { passed: 0, failed: 0, skipped: 0, unexpected: 0 };
const names = walk("");

async function work() {
  const runner = new Host();
  for (const name of names) {
    if (words.length && !words.some((word) => name.includes(word))) continue;
    const metadata = readMetadata(name);
    if ([`${name.split("/")[0]}/`, ...metadata.features].some((reason) => skipped.has(reason))) {
      count.skipped++;
      continue;
    }
    const failure = await failureOf(runner, name, metadata);
    count[failure ? "failed" : "passed"]++;
    if (Boolean(failure) === known.has(name)) continue;
    count.unexpected++;
    console.log(failure ? `FAIL ${name}: ${failure}` : `FIXED ${name}: take it out of known-failures.txt`);
  }
  runner.close();
}

await Promise.all(Array.from({ length: os.availableParallelism() }, work));
console.log(Object.entries(count).map(([what, n]) => `${n} ${what}`).join(", "));
if (!count.passed && !count.failed) console.error("no test was run");
process.exitCode = count.unexpected || !(count.passed + count.failed) ? 1 : 0;
