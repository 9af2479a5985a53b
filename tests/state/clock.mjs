// Moves the time of day of servers from outside, also while they run.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { ROOT, tempDir } from "../support/weft.mjs";

// Give `env` to each server that is to follow this clock. It keeps running from where it is set.
export function movableClock(t) {
  const dir = tempDir(t, { offset: Buffer.alloc(8) });
  const [library, file] = [path.join(dir, "clock.so"), path.join(dir, "offset")];
  execFileSync("cc", ["-shared", "-fPIC", `${ROOT}/tests/state/moved_clock.c`, "-o", library]);
  const asan = [process.env.ASAN_OPTIONS, "verify_asan_link_order=0"].filter(Boolean).join(":");
  return {
    env: { LD_PRELOAD: library, MOVED_CLOCK: file, ASAN_OPTIONS: asan },
    // Takes what `new Date()` does.
    set(time) {
      fs.writeFileSync(file, BigInt64Array.of(BigInt(new Date(time) - Date.now()) * 1000000n), { flag: "r+" });
    },
  };
}
