declare module "native:function" {
  /** The `env` that handlers get; undefined under `weft run`. */
  export function functionEnv(): Record<string, unknown> | undefined;
  /** The namespace of the function's module; undefined until that has been evaluated. */
  export function functionExports(): Record<string, any> | undefined;
  /** Whether the running code works for a Durable Object. */
  export function isInObject(): boolean;
  /** ctx.waitUntil() of the request that the running code works for. */
  export function waitUntil(promise: unknown): void;
}
