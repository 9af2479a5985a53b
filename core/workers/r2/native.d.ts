declare module "native:r2-checksum" {
  export function newChecksum(algorithm: string): object;
  /** One piece at a time, of up to 1 MiB. The last gives the digest. */
  export function addToChecksum(checksum: object, piece: Uint8Array, last: boolean): Promise<Uint8Array>;
  /** The CRC-32 of up to 1 MiB, at once. */
  export function fingerprint(piece: Uint8Array): number;
  /** The bytes that are left of the memory limit. With too few for a copy, a buffer gets fingerprints. */
  export function freeMemory(): number;
}

declare module "native:r2-files" {
  export const MAX_INLINE: number;

  /** store/r2/index.h says what each operation takes and gives. */
  export interface IndexRequest {
    bucket: string;
    key?: string;
    metadata?: string;
    expected?: string;
    upload?: string;
    after?: string;
    delimiter?: string;
    offset?: number;
    length?: number;
    limit?: number;
    number?: number;
  }

  export interface IndexReply {
    /** An enum r2_verdict; R2_NO_UPLOAD also if there is no index. */
    verdict: number;
    values: any[];
    /** It has left files for reap(). */
    dropped: boolean;
    body?: ReadableStream;
  }

  /** "prepare" is a "head" that makes the index. The payload is the items, the content or an intake. */
  export function askIndex(operation: string, request: IndexRequest, payload?: object): Promise<IndexReply>;

  /** A new file, which takes one piece of up to 1 MiB at a time. */
  export function openIntake(size: number): object;
  export function writePiece(intake: object, piece: Uint8Array): Promise<void>;
  /** Its file is removed, unless the index has taken it. */
  export function closeIntake(intake: object): void;
  /** Settles when the files that nobody needs are gone, and their part of the quota is free. */
  export function reap(): Promise<void>;
}

declare module "native:r2-s3" {
  /** As struct s3_target of store/s3/exchange.h, with the headers to send, and a stream's size. */
  export interface StoreRequest {
    bucket: string;
    key: string;
    upload?: string;
    after?: string;
    beyond?: boolean;
    number?: number;
    ifMatch?: string;
    ifNoneMatch?: string;
    range?: string;
    metadata?: string;
    size?: number;
  }

  /** A header that the answer lacks is empty. */
  export interface StoreReply {
    status: number;
    etag: string;
    length: string;
    range: string;
    modified: string;
    metadata: string;
    /** Of an object. */
    body?: ReadableStream;
    /** Of any other answer: names and texts in turn, as store/s3/xml.h gives them. */
    elements?: string[];
  }

  /** Throws a RangeError if the key is too long for S3, and a SyntaxError if no upload can have the identifier. */
  export function askStore(action: string, request: StoreRequest, body?: Uint8Array | ReadableStream): Promise<StoreReply>;
}

interface Uint8ArrayConstructor {
  fromHex(hex: string): Uint8Array<ArrayBuffer>;
}
