declare module "native:module" {
  /** The namespace of what a user's file at the path `base` would import as `specifier`. */
  export function require(specifier: string, base?: string): any;
  /** The namespace of a built-in module, by its path below core/, such as "node/modules/stream.js". */
  export function requireBuiltin(path: string): any;
}
