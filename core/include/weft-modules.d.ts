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
  /** What this agent has compiled to native code so far. `written` and `held` are bytes. */
  export function jitStats(): {
    functions: number;
    patterns: number;
    refusals: number;
    written: number;
    held: number;
    exits: Record<string, number>;
  };
}

declare module "weft:agents" {
  export interface RealmInfo {
    kind: "window" | "dedicated-worker" | "shared-worker" | "service-worker" | "worklet";
    /** The agent's signifier. */
    agent: number;
    canBlock: boolean;
    thread: number;
    cluster: number;
    isolated: boolean;
    url: string;
    /** Of a page or a worklet. */
    id?: number;
    /** The rest are of a page. */
    group?: number;
    key?: string;
    originKeyed?: boolean;
    hasCrossSiteAncestor?: boolean;
  }

  export interface Page extends RealmInfo {
    id: number;
    /** Calls a function, from its source text, in a task of the page. Values cross as clones. */
    run<T>(code: ((...args: any[]) => T) | string, args?: unknown[], transfer?: Transferable[]): Promise<Awaited<T>>;
    freeze(): void;
    thaw(): void;
    evict(): void;
  }

  export interface OpenOptions {
    /** By default, the page that calls open(). */
    opener?: { id: number };
    noopener?: boolean;
    /** Makes it a frame of that page. */
    parent?: { id: number };
    coop?: "unsafe-none" | "same-origin-allow-popups" | "same-origin";
    coep?: "unsafe-none" | "require-corp" | "credentialless";
    originAgentCluster?: boolean;
  }

  /** Opens an empty realm as if at `url`; nothing is fetched. */
  export function open(url: string | URL, options?: OpenOptions): Page;
  /** Starts a worklet on the module at `url`. */
  export function worklet(url: string | URL): Promise<Page>;
  export function current(): RealmInfo;
  /** The global of a page of the same agent and origin-domain. */
  export function globalOf(id: number): any;
  /** As setting document.domain. */
  export function relaxDomain(domain: string): void;
  /** The URLs of the four realms. */
  export function realms(object?: object): Record<"entry" | "incumbent" | "current" | "relevant", string | null>;
  /** Sets this task aside until `promise` settles, while the agent's loop goes on. */
  export function spin<T>(promise: T): Awaited<T>;
  /** Runs nothing of this agent for `ms` milliseconds. */
  export function pause(ms: number): void;
}
