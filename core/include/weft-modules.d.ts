// The modules that weft offers to scripts.

declare module "weft:sandbox" {
  export interface RunOptions {
    /** Properties for the child's global object: live values, or in a sandbox clones. */
    globals?: object;
    /** Give the child a heap and a cluster of its own, and no network or files. */
    sandbox?: boolean;
    timeoutMs?: number;
    /** The size of a sandbox's heap, or how much the child may grow a shared one. */
    memoryMb?: number;
  }

  export interface RunOutcome {
    ok: boolean;
    /** The completion value, not awaited. */
    result: any;
    error: { name: string; message: string; stack: string } | undefined;
    stdout: string;
    stderr: string;
  }

  /** Runs a classic script in a nested engine, until its own jobs, timers and fetches are done. */
  export function runScript(source: string, options?: RunOptions): RunOutcome;
}

declare module "weft:debug" {
  /** Forces a collection. */
  export function gc(): void;
}

declare module "weft:process" {
  /** What follows FILE on the command line. */
  export const args: string[];
  export function exit(status?: number): never;
}
