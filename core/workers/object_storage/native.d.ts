declare module "native:object-session" {
  import type { Batch } from "native:object-rows";
  import type { Encoded } from "native:object-values";
  export type Session = object;
  /** Does no I/O. */
  export function open(space: string, id: string): Session;
  /** Undoes what has not been committed. */
  export function close(session: Session): void;
  /** Whether a write has been lost, so that nothing more can be done with it. */
  export function hasFailed(session: Session): boolean;
  export function isUncommitted(session: Session): boolean;

  // These only gather changes, which go with the next job.
  export function put(session: Session, key: string, value: Encoded): void;
  export function remove(session: Session, key: string): void;
  export function setAlarm(session: Session, time: number, space: string, id: string, name: string | null): void;
  export function deleteAlarm(session: Session): void;
  export function save(session: Session): void;
  export function undo(session: Session): void;
  export function release(session: Session): void;

  // These wait for a job; see `enum object_step`. Without a database they give an empty array.
  export function get(session: Session, keys: string[]): (Encoded | null)[];
  export function has(session: Session, keys: string[]): (1 | null)[];
  export function list(session: Session, range: [string, string | null, number, number]): any[];
  export function getAlarm(session: Session): (number | null)[];
  export function size(session: Session): number[];
  export function deleteAll(session: Session): void;
  export function exec(session: Session, parameters: unknown[], query: string): Batch;

  /** Settles once all is on disk. Call noteCommitted() then. */
  export function commit(session: Session): Promise<void>;
  export function noteCommitted(session: Session): void;
}

declare module "native:object-rows" {
  import type { Session } from "native:object-session";
  export interface Batch {
    readonly length: number;
    readonly rowsRead: number;
    readonly rowsWritten: number;
    readonly hasMore: boolean;
    names(): string[];
    objects(): Record<string, unknown>[];
    arrays(): unknown[][];
    close(): void;
  }
  export function fetchNext(session: Session, batch: Batch): Batch;
}

declare module "native:object-values" {
  /** A stored value, with a character for each byte. */
  export type Encoded = string;
  /** Throws if the value cannot be stored, or is too large together with its key. */
  export function encode(key: string, value: unknown): Encoded;
  export function decode(value: Encoded): unknown;
}

declare module "native:object-background" {
  /** Calls back in a task that belongs to no request, and neither does what it starts. */
  export function later(callback: () => void): void;
  /** Resolves once `promise` has settled and the input gate lets the caller go on. */
  export function resumeAfter(promise: Promise<unknown>): Promise<void>;
  // See `enum alarms_step`.
  export function lowerEntry(entry: unknown[]): Promise<number[]>;
  export function setEntry(entry: unknown[]): Promise<void>;
  export function removeEntry(entry: unknown[]): Promise<void>;
}
