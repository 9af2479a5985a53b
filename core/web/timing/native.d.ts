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
  /** Each queues a task of one source, after `delay` milliseconds if that is given. */
  export function postedTask(steps: Steps, delay?: number): Task;
  export function timerTask(steps: Steps, delay?: number): Task;
  export function domTask(steps: Steps, delay?: number): Task;
  export function idleTask(steps: Steps): Task;
  /** At the frame clock's next tick. */
  export function frameTask(steps: Steps): Task;
  /** Harmless if it has run. */
  export function cancelTask(task: Task | undefined): void;
  /** reportError() */
  export function report(error: unknown): void;
}
