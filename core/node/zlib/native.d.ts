declare module "native:zlib" {
  export interface Coder {
    readonly coder: unique symbol;
  }
  /**
   * `settings` has pairs of a key and a value, and `length` is that of all the input, or -1.
   * The result is undefined if the library refuses a setting.
   */
  export function openCoder(
    mode: number,
    settings: Int32Array,
    dictionary: Uint8Array | undefined,
    length: number,
  ): Coder | undefined;
  /** Goes on until the input is used and flushed, the output is full, or the stream ends or fails. */
  export function runCoder(
    coder: Coder,
    flush: number,
    input: Uint8Array,
    output: Uint8Array,
  ): [outputLeft: number, inputLeft: number, errno?: number, message?: string, code?: string];
  /** False if there is input that has not been flushed. */
  export function tuneCoder(coder: Coder, level: number, strategy: number): boolean;
  export function closeCoder(coder: Coder): void;
  export function checksum(bytes: ArrayBufferView, initial: number): number;
  export const zlibVersion: number;
}
