// node:child_process. A function starts no process.
import { unsupportedIn } from "../unsupported.js";

export const {
  ChildProcess, _forkChild, exec, execFile, execFileSync, execSync, fork, spawn, spawnSync,
} = unsupportedIn("child_process");

export default {
  ChildProcess, _forkChild, exec, execFile, execFileSync, execSync, fork, spawn, spawnSync,
};
