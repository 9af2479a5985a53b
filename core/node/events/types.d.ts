type Name = string | symbol;
type Listener = (...args: any[]) => any;

export interface EventEmitter {
  emit(name: Name, ...args: any[]): boolean;
  on(name: Name, listener: Listener): this;
  addListener(name: Name, listener: Listener): this;
  prependListener(name: Name, listener: Listener): this;
  once(name: Name, listener: Listener): this;
  prependOnceListener(name: Name, listener: Listener): this;
  off(name: Name, listener: Listener): this;
  removeListener(name: Name, listener: Listener): this;
  removeAllListeners(name?: Name): this;
  listeners(name: Name): Listener[];
  rawListeners(name: Name): Listener[];
  listenerCount(name: Name, listener?: Listener): number;
  eventNames(): Name[];
  setMaxListeners(count: number): this;
  getMaxListeners(): number;
}

export interface EventEmitterConstructor {
  new (options?: { captureRejections?: boolean }): EventEmitter;
  (this: any, options?: { captureRejections?: boolean }): void;
  prototype: EventEmitter;
  defaultMaxListeners: number;
  [name: string]: any;
}
