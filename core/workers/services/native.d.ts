declare module "native:services" {
  /** Whom a binding calls. An empty name stands for the function itself, or for its default export. */
  export function newAddress(service: string, entrypoint: string, props: unknown): object;
  /** Which Durable Object a stub calls. For another function's, `space` is the name of its class. */
  export function newObjectAddress(service: string, space: string, id: string, name: string | undefined): object;
  export function fetchFrom(address: object, ...args: unknown[]): Promise<Response>;
}

declare module "native:service-wire" {
  /** The caller's end of a session, whose first message starts an invocation. */
  export function open(address: object): object;
  /** Throws if the value cannot be cloned, and does nothing else if the session has ended. */
  export function send(wire: object, value: unknown, replacer: (value: any) => unknown): void;
  /** The next value, or undefined if it has not all come. Throws once the session has ended. */
  export function take(wire: object, reviver: (replacement: any) => unknown): any;
  /** Settles, in a later task, when take() is worth calling again; with true unless the session has failed. */
  export function wait(wire: object): Promise<boolean | undefined>;
  /** Whether something may yet come, so that a promise which waits is not stuck. */
  export function hold(wire: object, holds: boolean): void;
  export function close(wire: object): void;
}

declare module "native:service-values" {
  /** "Proxy", or the name of a Web API's class, whatever scripts have done to the globals. */
  export function interfaceOf(value: unknown): string | undefined;
  /** A short body that is all in memory is consumed. */
  export function takeBody(message: Request | Response): ArrayBuffer | ReadableStream | null;
  /** Whether its encodeBody is "manual". */
  export function isEncoded(response: Response): boolean;
  /** What a wire's other end would take if this were sent. */
  export function copy(value: unknown, replacer: (value: any) => unknown, reviver: (replacement: any) => unknown): any;
}
