/** A position is converted to an integer and clamped. An undefined one is that end of the view. */
declare module "native:buffer" {
  type View = ArrayBufferView;
  type Position = unknown;
  /** Tells this module what a Buffer is, and adds slices and numbers to its prototype. */
  export function install(Buffer: Function, prototype: object, base: Function): void;
  /** Takes what `new Uint8Array()` takes, and gives a Buffer. */
  export function make(source: number | ArrayLike<number> | ArrayBufferLike, offset?: number, length?: number): any;
  export function decode(view: View, start: Position, end: Position, encoding: number): string;
  export function encode(text: string, encoding: number): any;
  /** Returns how many bytes it wrote. */
  export function encodeInto(view: View, start: Position, end: Position, text: string, encoding: number): number;
  export function encodedLength(text: string, encoding: number): number;
  /** Copies as much as both ranges hold, and returns how much that is. */
  export function copy(from: View, start: Position, end: Position, to: View, at?: Position, until?: Position): number;
  export function compare(a: View, aStart: Position, aEnd: Position, b: View, bStart?: Position, bEnd?: Position): number;
  /** Fills a range with a pattern. */
  export function repeat(view: View, start: Position, end: Position, pattern: View): void;
  /** `wanted` may be one byte. A negative `from` counts from the end, and `wide` finds only even places. */
  export function find(view: View, wanted: View | number, from: number, forwards: boolean, wide: boolean): number;
  /** Reverses each group of `size` bytes. */
  export function swap(view: View, size: number): void;
  export function validUtf8(bytes: View | ArrayBufferLike): boolean;
  export function validAscii(bytes: View | ArrayBufferLike): boolean;
  /** Whether it is a Uint8Array, of any realm. */
  export function isBytes(value: unknown): value is Uint8Array;
  export function isAnyArrayBuffer(value: unknown): value is ArrayBufferLike;
}
