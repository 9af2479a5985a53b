// Checks the structure of core/, as "The rules of structure" in docs/development.md describes it.
// Usage, from the top of the tree: check-layers.mjs BUILD OBJECT..., each OBJECT relative to BUILD.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

// Lowest first. Each is a folder of core/, and "host" stands for the files directly in core/host/.
const LAYERS = [
  "lib", "io", "sched", "net", "store", "engine", "js", "web", "node", "workers",
  "host/config", "host/deploy", "host/run", "host/front", "host/commands", "host/observe", "host",
];

// The headers in core/include/weft/ share one folder, so each has its layer here.
const PUBLIC_HEADERS = {
  lib: ["buf", "clock", "histogram", "ledger", "list", "version"],
  io: ["io", "socket"],
  sched: ["agent", "engine", "group", "queue", "site", "task", "thread", "waiter"],
  net: ["codec", "dns", "http", "http_client", "http_server", "pipe", "policy", "tls", "transport", "websocket", "weft"],
};

// What is not in core/ but counts as part of a layer, by a header's name or by an object's path.
/** @type {[RegExp, string][]} */
const OUTSIDERS = [
  [/^arch\//, "lib"],
  [/^llhttp\.h$|^third-party\/llhttp\//, "net"],
  [/^(quickjs.*|libregexp|libunicode)\.h$/, "engine"],
  // The engine's object is linked to js/bulk.c in place of libc's memcpy() and its relatives.
  [/^third-party\/engine\.o$/, "js"],
  [/^ada_c\.h$|^third-party\/ada\.o$/, "js"],
];

// C++ leaves a weak copy of the standard library's inline code in each object that uses it.
const STANDARD_LIBRARY = /^_ZNK?St|^DW\.ref\.__gxx_personality/;

// Whatever else is linked with core/ is above all of it.
const PROGRAMS = "the programs";

/** @type {Set<string>} */
const faults = new Set();

/** @param {string} layer */
const height = (layer) => (layer === PROGRAMS ? LAYERS.length : LAYERS.indexOf(layer));

/**
 * @param {string} file a source, an object, or the name of a library's header
 * @returns {string | undefined}
 */
function layerOf(file) {
  const [top, folder, ...rest] = file.split("/");
  if (top !== "core") return OUTSIDERS.find(([pattern]) => pattern.test(file))?.[1];
  if (folder === "include") return Object.entries(PUBLIC_HEADERS).find(([, names]) => names.some((name) => rest.join("/") === `weft/${name}.h`))?.[0];
  const layer = folder === "host" && rest.length > 1 ? `host/${rest[0]}` : folder;
  return LAYERS.includes(layer) ? layer : undefined;
}

/**
 * @param {string} file
 * @param {string} what
 * @param {string | undefined} layer that of `what`
 */
function checkUse(file, what, layer) {
  const own = layerOf(file);
  if (own && layer && height(layer) > height(own)) faults.add(`${file}: ${what} belongs to ${layer}, which is above ${own}`);
}

function checkFolders() {
  for (const parent of ["core", "core/host"].filter((folder) => fs.existsSync(folder))) {
    for (const entry of fs.readdirSync(parent, { withFileTypes: true })) {
      const folder = `${parent}/${entry.name}`;
      if (entry.isDirectory() && folder !== "core/include" && !LAYERS.includes(folder.slice("core/".length))) {
        faults.add(`${folder}/: this folder is in no layer; add it to LAYERS in tools/lint/check-layers.mjs`);
      }
    }
  }
}

/** @param {string} file */
function checkPlace(file) {
  if (layerOf(file)) return;
  if (file.startsWith("core/include/")) faults.add(`${file}: this header is in no layer; add it to PUBLIC_HEADERS in tools/lint/check-layers.mjs`);
  else if (path.dirname(file) === "core") faults.add(`${file}: this file is in no layer; move it to a folder`);
}

/**
 * @param {string} file
 * @param {string} text
 */
function checkOpening(file, text) {
  const [comment = ""] = /^\/\*[^]*?\*\/|^(\/\/.*\n)+/.exec(text) ?? [];
  if (!/[a-z]{2}.* [a-z]{2}/i.test(comment)) faults.add(`${file}: open the file with a comment that says its job`);
}

/**
 * @param {string} file
 * @param {string} code
 */
function checkIncludes(file, code) {
  const pattern = file.endsWith(".js") ? /\b(?:from|import)\s*\(?["'](\.[^"']*)["']/g : /^\s*#\s*include\s*[<"]([^>"]*)/gm;
  for (const [, name] of code.matchAll(pattern)) {
    const found = [path.dirname(file), "core/include", "core"].map((folder) => path.join(folder, name)).find((each) => fs.existsSync(each));
    checkUse(file, name, layerOf(found ?? name));
  }
}

/**
 * Structs, unions and enums share one space of tags. Two .c files may each have their own of a name.
 * @param {Map<string, string>} codes
 */
function checkTags(codes) {
  /** @type {Map<string, Set<string>>} */
  const definers = new Map();
  for (const [file, code] of codes) {
    if (file.endsWith(".js")) continue;
    for (const [, tag] of code.matchAll(/\b(?:struct|union|enum)\s+(?:__attribute__\s*\(\(.*?\)\)\s*)?(\w+)\s*\{/g)) {
      definers.set(tag, (definers.get(tag) ?? new Set()).add(file));
    }
  }
  for (const [tag, files] of definers) {
    const header = [...files].find((file) => file.endsWith(".h"));
    if (header && files.delete(header)) files.forEach((file) => faults.add(`${file}: the tag ${tag} is also defined in ${header}; rename one of them`));
  }
}

function checkSources() {
  const files = fs.readdirSync("core", { recursive: true, encoding: "utf8" }).map((name) => `core/${name}`);
  /** @type {Map<string, string>} */
  const codes = new Map();
  for (const file of files.filter((name) => /\.([ch]|js)$/.test(name)).sort()) {
    const text = fs.readFileSync(file, "utf8");
    // Strings are matched too, and kept, since one may hold what looks like the start of a comment.
    const code = text.replace(/("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|\/\*[^]*?\*\/|\/\/.*/g, "$1");
    checkPlace(file);
    checkOpening(file, text);
    checkIncludes(file, code);
    codes.set(file, code);
  }
  checkTags(codes);
}

/**
 * @param {string} build
 * @param {string[]} objects
 */
function checkSymbols(build, objects) {
  const listing = execFileSync("nm", ["--print-file-name", "--portability", ...objects], { cwd: build, encoding: "utf8", maxBuffer: Infinity });
  const symbols = [...listing.matchAll(/^(.*): (\S+) (\S)/gm)].map(([, object, name, type]) => ({ object, name, type }));
  /** @type {Map<string, string>} */
  const highestDefiner = new Map();
  for (const { object, name, type } of symbols) {
    const [layer, known] = [layerOf(object) ?? PROGRAMS, highestDefiner.get(name)];
    if (/[VW]/.test(type) && STANDARD_LIBRARY.test(name)) continue;
    if (/[A-TV-Ziu]/.test(type) && (!known || height(layer) > height(known))) highestDefiner.set(name, layer);
  }
  for (const { object, name, type } of symbols) {
    // A weak definition is a use too: the linker replaces it with one from above.
    if (/[UVWvw]/.test(type)) checkUse(object, name, highestDefiner.get(name));
    if (object.startsWith("core/host/") && /^_*JS_/.test(name)) faults.add(`${object}: ${name} is the engine's, and the host may not name it`);
  }
}

const [build, ...objects] = process.argv.slice(2);
if (!objects.length) {
  console.error("usage: check-layers.mjs BUILD OBJECT...");
  process.exit(2);
}
checkFolders();
checkSources();
checkSymbols(build, objects);
for (const fault of faults) console.error(fault);
process.exitCode = faults.size ? 1 : 0;
