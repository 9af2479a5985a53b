declare module "native:streams" {
  type Readable = import("./readable.js").Readable;
  type Writable = import("./writable.js").Writable;

  export interface Deferred<T = any> {
    promise: Promise<T>;
    resolve(value?: T | PromiseLike<T>): void;
    reject(reason: unknown): void;
  }

  /** The modules that load only when a stream turns out to need them. */
  interface Lazy {
    "web/streams/byob-reader.js": typeof import("./byob-reader.js");
    "web/streams/byte-controller.js": typeof import("./byte-controller.js");
    "web/streams/byte-tee.js": typeof import("./byte-tee.js");
  }

  export function load<M extends keyof Lazy, N extends keyof Lazy[M]>(module: M, name: N): Lazy[M][N];

  // The language's own operations, whatever scripts have done to their globals.
  export function call(callback: Function, self: unknown, ...args: unknown[]): any;
  export function later(steps: () => void): void;
  export function deferred<T = any>(): Deferred<T>;
  export function toPromise(value?: unknown): Promise<any>;
  export function rejected(reason: unknown): Promise<never>;
  export function react(
    promise: Promise<any>,
    fulfilled: ((value: any) => unknown) | undefined,
    failed?: (reason: any) => unknown,
  ): Promise<any>;
  export function markHandled(promise: Promise<any>): void;
  /** Throws a TypeError for anything but a buffer or a view. */
  export function copyBytes(source: unknown): Uint8Array;

  // A stream's public object, and the record that holds its state.
  export function newReadable(): ReadableStream;
  export function newWritable(): WritableStream;
  export function attach(object: ReadableStream | WritableStream, record: object): void;
  export function readableOf(value: unknown): Readable | undefined;
  export function writableOf(value: unknown): Writable | undefined;
  export function setLocked(object: ReadableStream | WritableStream, locked: boolean): void;
  export function setDisturbed(object: ReadableStream): void;
  export function isDisturbed(value: unknown): boolean;
  export function setLength(object: ReadableStream, bytes: number): void;
  /** The bytes that a stream will give, or -1 if that is not known; undefined for any other value. */
  export function lengthOf(value: unknown): number | undefined;

  // The content of a stream that was made in C.
  /** The bytes that are there now. Throws if the body was cut short. */
  export function sourceRead(object: ReadableStream): Uint8Array | undefined;
  /** Only after a read that neither gave bytes nor drained it. */
  export function sourceWait(object: ReadableStream): Promise<void>;
  export function sourceDrained(object: ReadableStream): boolean;
  export function sourceCancel(object: ReadableStream): void;

  // A consumer in C.
  /** False if it wants no more until it asks. */
  export function sinkWrite(sink: object, chunk: unknown): boolean;
  export function sinkClose(sink: object): void;
  export function sinkFail(sink: object, error: unknown): void;
}

declare module "native:codec" {
  export function createCodec(format: unknown, compress: boolean): object;
  /** Give it input, or the end of its input; then take chunks until there is none. */
  export function feed(codec: object, chunk: unknown): void;
  export function finish(codec: object): void;
  export function nextChunk(codec: object): Uint8Array | undefined;
  export function destroy(codec: object): void;
}
