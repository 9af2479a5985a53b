declare module "native:module" {
  /** The namespace of what a user's file at the path `base` would import as `specifier`. */
  export function require(specifier: string, base?: string): any;
  /** The namespace of a built-in module, by its path below core/, such as "node/modules/stream.js". */
  export function requireBuiltin(path: string): any;
}

declare module "native:context" {
  /** Each user's key and its value. A context is never changed once it has been entered. */
  export type Context = Map<unknown, unknown> | undefined;
  export function currentContext(): Context;
  export function callInContext<T>(context: Context, callback: (...args: any[]) => T, self: unknown, ...args: any[]): T;
}
