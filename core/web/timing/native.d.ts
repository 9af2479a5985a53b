declare module "native:clock" {
  /** performance.now() */
  export function now(): number;
  /** From now on the realm's long tasks are given to longTask() of timeline.js. */
  export function watchLongTasks(): void;
}

declare module "native:tasks" {
  /** Return true to be called again in the same task, after a checkpoint. */
  type Steps = () => boolean | void;
  export interface Task {
    readonly pendingTask: unique symbol;
  }
  /** Called in place of the steps if the request that queued them ends first. */
  type Abandoned = (reason: unknown) => void;
  /** Each queues a task of one source, after `delay` milliseconds if that is given. */
  export function postedTask(steps: Steps, delay?: number, abandoned?: Abandoned): Task;
  export function timerTask(steps: Steps, delay?: number, abandoned?: Abandoned): Task;
  export function domTask(steps: Steps, delay?: number): Task;
  export function idleTask(steps: Steps): Task;
  /** At the frame clock's next tick. */
  export function frameTask(steps: Steps): Task;
  /** Harmless if it has run. */
  export function cancelTask(task: Task | undefined): void;
  /** Marks the rest of this task with a 32-bit number, and so the promise reactions that it registers. */
  export function setLabel(label: number): void;
  export function getLabel(): number | undefined;
  /** reportError() */
  export function report(error: unknown): void;
}

declare module "native:timers" {
  /** setTimeout() or setInterval() that calls with `self`, is never clamped, and with no delay is queued at once. */
  export function startTimer(self: object, repeats: boolean, callback: Function, delay: number, ...args: unknown[]): number;
  /** Says whether the timer keeps a program running. The result is false if it has ended. */
  export function holdTimer(id: number, holds: boolean): boolean;
  export function clearTimer(id: number): void;
}
