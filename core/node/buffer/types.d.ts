/** The methods that are not listed, such as readUInt8(), are Node's. */
export interface Buffer extends Uint8Array<ArrayBuffer> {
  toString(encoding?: string, start?: number, end?: number): string;
  slice(start?: number, end?: number): Buffer;
  subarray(start?: number, end?: number): Buffer;
  fill(value: any, start?: any, end?: any, encoding?: string): this;
  indexOf(value: any, from?: any, encoding?: string): number;
  lastIndexOf(value: any, from?: any, encoding?: string): number;
  includes(value: any, from?: any, encoding?: string): boolean;
  [method: string]: any;
}

export interface BufferConstructor {
  new (value: any, encodingOrOffset?: any, length?: number): Buffer;
  prototype: Buffer;
  poolSize: number;
  from(value: any, encodingOrOffset?: any, length?: number): Buffer;
  copyBytesFrom(view: ArrayBufferView, offset?: number, length?: number): Buffer;
  of(...bytes: number[]): Buffer;
  alloc(size: number, value?: any, encoding?: string): Buffer;
  allocUnsafe(size: number): Buffer;
  allocUnsafeSlow(size: number): Buffer;
  isBuffer(value: unknown): value is Buffer;
  compare(a: Uint8Array, b: Uint8Array): number;
  isEncoding(name: unknown): boolean;
  concat(list: readonly Uint8Array[], length?: number): Buffer;
  byteLength(value: string | ArrayBufferView | ArrayBufferLike, encoding?: string): number;
}
