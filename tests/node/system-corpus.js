// What fs and zlib answer to seeded calls, for comparing with Node.
import { Buffer } from "node:buffer";
import fs from "node:fs";
import zlib from "node:zlib";

function seeded(state) {
  const below = (limit) => Math.floor(((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * limit);
  return { below, pick: (list) => list[below(list.length)] };
}

function outcome(steps) {
  try {
    return JSON.stringify(steps());
  } catch (error) {
    return error.code;
  }
}

export default {
  *"calls on a tree of files, folders and links"() {
    const { below, pick } = seeded(14);
    for (let round = 0; round < 25; round++) {
      const top = fs.mkdtempSync("/tmp/weft-fs-");
      const names = () => Array.from({ length: 1 + below(2) }, () => pick(["a", "b", "c"])).join("/");
      const calls = {
        write: (path) => fs.writeFileSync(path, "x".repeat(below(9)), { flag: pick(["w", "wx", "a", "r+"]) }),
        read: (path) => fs.readFileSync(path, "latin1"),
        mkdir: (path) => fs.mkdirSync(path),
        list: (path) => fs.readdirSync(path).sort(),
        rename: (path, other) => fs.renameSync(path, other),
        link: (path, other) => fs.linkSync(path, other),
        symlink: (path) => fs.symlinkSync(names(), path),
        readlink: (path) => fs.readlinkSync(path),
        realpath: (path) => fs.realpathSync.native(path).slice(top.length),
        unlink: (path) => fs.unlinkSync(path),
        rmdir: (path) => fs.rmdirSync(path),
        truncate: (path) => fs.truncateSync(path, below(12)),
        stat: (path) => [fs.statSync(path)].map((stats) => (stats.isFile() ? [stats.size, stats.nlink] : stats.isDirectory())),
      };
      for (let i = 0; i < 80; i++) {
        const name = pick([...Object.keys(calls), "mkdir", "write"]), path = names(), other = names();
        const result = outcome(() => calls[name](`${top}/${path}`, `${top}/${other}`));
        // Where a call with two paths is wrong in two ways, file systems differ in which they name.
        yield `${round} ${name} ${path} ${other}: ${calls[name].length === 2 ? result === undefined : result}`;
      }
      fs.rmSync(top, { recursive: true });
    }
  },

  *"reads and writes through a descriptor"() {
    const { below, pick } = seeded(15);
    const top = fs.mkdtempSync("/tmp/weft-fs-");
    for (const flags of ["w+", "r+", "r", "w", "a"]) {
      const fd = fs.openSync(`${top}/file`, flags);
      for (let i = 0; i < 60; i++) {
        const buffer = Buffer.alloc(1 + below(20), 65 + below(26)), position = pick([null, below(60)]);
        const call = pick([
          () => fs.writeSync(fd, buffer, 0, buffer.length, position),
          () => fs.writevSync(fd, [buffer, buffer], position),
          () => buffer.toString("hex", 0, fs.readSync(fd, buffer, { position })),
          () => fs.ftruncateSync(fd, below(40)),
        ]);
        yield `${flags} ${outcome(call)} ${fs.readFileSync(`${top}/file`, "hex")}`;
      }
      fs.closeSync(fd);
    }
    fs.rmSync(top, { recursive: true });
  },

  *"whole, damaged, cut and extended compressed data"() {
    const { below, pick } = seeded(16);
    // Made by Node, so that both sides decode the same bytes.
    const samples = {
      gunzipSync: "H4sIAAAAAAAAAytPLCpQSMxLUShPTSvRUSgfIC6IlahQnJpTlpqSngoAiEDwI5UAAAA=",
      unzipSync: "H4sIAAAAAAAAAytPLCpQSMxLUShPTSvRUSgfIC6IlahQnJpTlpqSngoAiEDwI5UAAAA=",
      inflateSync: "eJwrTywqUEjMS1EoT00r0VEoHyAuiJWoUJyaU5aakp4KADOGM8s=",
      inflateRawSync: "K08sKlBIzEtRKE9NK9FRKB8gLoiVqFCcmlOWmpKeCgA=",
      brotliDecompressSync: "G5QA+EVveL3r9z4rXJIQKYgsCaYAGfxy8tkFpuLNV0AhxuJ2",
    };
    for (const [name, text] of Object.entries(samples)) {
      for (let i = 0; i < 60; i++) {
        const whole = Buffer.from(text, "base64");
        const data = pick([
          () => whole.subarray(0, below(whole.length + 1)),
          () => ((whole[below(whole.length)] ^= 1 << below(8)), whole),
          () => Buffer.concat([whole, pick([whole, Buffer.alloc(3)])]),
        ])();
        const result = outcome(() => zlib.crc32(zlib[name](data)));
        yield `${name} ${data.toString("hex")}: ${name.startsWith("brotli") ? result.replace(/^ERR_.*/, "ERR_") : result}`;
      }
    }
  },

  *"zlib's constants"() {
    for (const name of Object.keys(zlib.constants).filter((each) => !/^ZSTD|VERNUM/.test(each)).sort()) yield `${name} ${zlib.constants[name]}`;
  },
};
