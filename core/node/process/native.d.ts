declare module "native:process" {
  /** True in `weft run`, and false in a function. */
  export const isProgram: boolean;
  /** A program's environment; or a function's variables, if its flags let them fill process.env. */
  export function variables(): Record<string, string>;
  /** An object that stands for the request which the running code serves. */
  export function currentRequest(): object | undefined;
  /** One of a function's modules. A script's size is -1, as only its bytecode is kept. */
  export function bundleEntry(index: number): [path: string, size: number] | undefined;
  export function bundleBytes(index: number): Uint8Array;
  export function entryUrl(): string;
  /** The limit is 0 if there is none. */
  export function usage(): [bytes: number, limit: number, cpuNanoseconds: number];
  /** One message for the log. */
  export function logText(text: string, isError: boolean): void;
  /** To a program's standard output or error. It does nothing in a function. */
  export function writeBytes(bytes: Uint8Array, isError: boolean): void;
  /** Kills the agent. */
  export function endInstance(): never;
  /** `finish` is called when a program has nothing left to do, and gives its status. */
  export function setFinisher(finish: (status: number) => number): void;
}
