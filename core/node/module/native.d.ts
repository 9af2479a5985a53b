declare module "native:builtins" {
  /** Whether a user's specifier stands for a module of weft's, such as "fs" or "cloudflare:sockets". */
  export function hasModule(specifier: string): boolean;
  /** Without the scheme, and in no order. */
  export function nodeModuleNames(): string[];
}
