declare module "native:abort" {
  export function isSignal(value: unknown): value is AbortSignal;
  export function newSignal(): AbortSignal;
  /** An undefined reason stands for a new AbortError. */
  export function abort(signal: AbortSignal, reason?: unknown): void;
  /** Algorithms run before the listeners, and are given the reason. */
  export function addAlgorithm(signal: AbortSignal, steps: (reason: any) => void): void;
  export function removeAlgorithm(signal: AbortSignal, steps: (reason: any) => void): void;
}
