declare module "native:object-classes" {
  /** One of the classes that the function's config declares, or undefined past the last. */
  export function classAt(index: number): [name: string, space: string] | undefined;
  /** An empty `jurisdiction` stands for none. */
  export function idFromName(space: string, jurisdiction: string, name: string): string;
  export function randomId(space: string): string;
  export function isIdOf(space: string, id: string): boolean;
}

declare module "native:object" {
  /** Runs `steps` as the object's own code, so that the work which they start is the object's. */
  export function runInside<T>(handle: object, steps: () => T): T;
  /** Has takeTurn() of its Actor called in a later task. */
  export function wantTurn(handle: object): void;
  /** Gives its code the CPU limit once more. */
  export function renewLimit(handle: object): void;
  /** New work belongs to the section at `depth`; if that is `frozen`, all its work waits. */
  export function setDepth(handle: object, depth: number, frozen: boolean): void;
  /** Stops its work, and tells the host that it takes no more events. */
  export function giveUp(handle: object): void;
  export function waitUntil(handle: object, promise: unknown): void;
}

declare module "native:hibernation" {
  /** The tags differ from each other. */
  export function accept(handle: object, socket: unknown, ...tags: string[]): void;
  export function listSockets(handle: object, tag: string | undefined): object[];
  /** Undefined unless the host keeps the socket. */
  export function listTags(socket: unknown): string[] | undefined;
  /** When it last got the automatic response, or 0. */
  export function answerTime(socket: unknown): number;
  export function setResponse(handle: object, request?: string, response?: string): void;
  export function getResponse(handle: object, wantsRequest: boolean): string | undefined;
  /** Sets it if one is given, and returns it; 0 stands for none. */
  export function eventTimeout(handle: object, timeout?: number): number;
}

declare module "native:socket-events" {
  /** Calls `steps` with the message, unless the socket has been closed meanwhile. */
  export function takeMessage<A>(
    delivery: object,
    steps: (actor: A, socket: object, type: number, data: unknown, code: number, timeout: number) => unknown,
    actor: A,
  ): unknown;
}
