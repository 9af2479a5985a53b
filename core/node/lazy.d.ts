declare module "native:lazy" {
  /** An export of a built-in module, such as "node/modules/util.js", which is evaluated now if it has not been. */
  export function builtin(module: string, name: string): any;
}
