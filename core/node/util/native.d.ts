declare module "native:node-util" {
  export function errnoName(errno: number): string | undefined;
  export function errnoDescription(errno: number): string | undefined;
  export function isProxy(value: unknown): boolean;
  /** A proxy's target and handler, or null if it is revoked. */
  export function proxyParts(proxy: object): [object, object] | null;
  /**
   * Own keys, less the indexes before the first hole; only the enumerable ones unless `hidden`.
   * Of a typed array with over 65,536 elements, it gives only symbols.
   */
  export function keysAfterElements(object: object, hidden: boolean): (string | symbol)[];
  /** The callbacks that listen to an EventTarget for events of one type. */
  export function targetListeners(target: object, type: unknown): Function[];
}

/** The engine has this, and TypeScript's library does not yet. */
interface RegExpConstructor {
  escape(text: string): string;
}
