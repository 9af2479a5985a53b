// The table of operations that a back end of R2 gives to bucket.js. Arguments have been checked.
import type { Value } from "./value.js";

/** What is kept beside an object's bytes, as JSON. Members that would be empty are left out. */
export interface Metadata {
  /** As httpMetadata, with cacheExpiry in milliseconds. */
  http?: Record<string, any>;
  custom?: Record<string, string>;
  /** In hexadecimal, by algorithm. */
  checksums?: Record<string, string>;
  storageClass?: string;
}

export interface Entry {
  key: string;
  version: string;
  size: number;
  etag: string;
  uploaded: number;
  metadata: Metadata;
}

export interface Part {
  number: number;
  etag: string;
  size: number;
}

export interface Listing {
  prefix: string;
  delimiter: string;
  /** Only keys and folded prefixes that follow this are listed. */
  after: string | undefined;
  limit: number;
  withMetadata: boolean;
}

/** Whether a write may replace this object, or null for none. */
export type Condition = (current: Entry | null) => boolean;

export interface Store {
  head(key: string): Promise<Entry | null>;
  /** The body has `length` bytes from `offset`, or those that there are. A negative offset counts from the end. */
  get(key: string, offset: number, length: number): Promise<{ entry: Entry; body: ReadableStream } | null>;
  /** Null if the condition fails. Nothing comes between the condition and the write. */
  put(key: string, value: Value, metadata: Metadata, condition?: Condition): Promise<Entry | null>;
  delete(keys: string[]): Promise<void>;
  /** In the order of their UTF-8; a string is a folded prefix. */
  list(listing: Listing): Promise<{ entries: (Entry | string)[]; truncated: boolean }>;
  createUpload(key: string, metadata: Metadata): Promise<string>;
  /** Gives the part's etag. */
  putPart(key: string, upload: string, number: number, value: Value): Promise<string>;
  listParts(key: string, upload: string): Promise<Part[]>;
  complete(key: string, upload: string, parts: Part[]): Promise<Entry>;
  abort(key: string, upload: string): Promise<void>;
}
