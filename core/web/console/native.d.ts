declare module "native:console" {
  export function info(...values: unknown[]): void;
  export function warn(...values: unknown[]): void;
  export function error(...values: unknown[]): void;
  /** The engine's name for an object's class, such as "Map"; "Platform" for a Web interface in C. */
  export function kindOf(value: unknown): string;
  /** 0 if pending, 1 if fulfilled and 2 if rejected, with the value or the reason. */
  export function promiseState(promise: unknown): [number, unknown];
  /** What is behind any number of proxies. It throws if one is revoked. */
  export function unproxy(value: unknown): any;
}
