declare module "native:text-encoder" {
  export function encode(text: string): Uint8Array;
}

declare module "native:text-decoder" {
  export function createDecoder(label: unknown, options: unknown): TextDecoder;
  /** Decodes a chunk of a stream. Throws a TypeError for anything but a buffer or a view. */
  export function decode(decoder: TextDecoder, chunk: unknown): string;
  export function flush(decoder: TextDecoder): string;
}
