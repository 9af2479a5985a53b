// readline's Interface, for streams that are not terminals: it splits its input into lines.
import { abortError, coded } from "../errors.js";
import { EventEmitter, on } from "../modules/events.js";

export class Interface extends EventEmitter {
  terminal = false;
  line = "";
  cursor = 0;
  closed = false;
  paused = false;
  #prompt;
  #decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  #partial = "";
  #afterReturn = false;
  /** @type {((answer: string) => void) | undefined} */
  #answer;
  #listeners = {
    data: (/** @type {any} */ chunk) => this.write(chunk),
    error: (/** @type {unknown} */ error) => this.emit("error", error),
    end: () => {
      const rest = this.#partial + this.#decoder.decode();
      if (rest) this.#take(rest);
      this.close();
    },
  };

  /** @param {any} [input] or options @param {any} [output] */
  constructor(input, output) {
    super();
    const options = input?.on ? { input, output } : input ?? {};
    this.input = options.input;
    this.output = options.output;
    this.#prompt = options.prompt ?? "> ";
    for (const [name, listener] of Object.entries(this.#listeners)) this.input?.on(name, listener);
    this.input?.resume();
    if (options.signal?.aborted) queueMicrotask(() => this.close());
    else options.signal?.addEventListener("abort", () => this.close(), { once: true });
  }

  /** @param {string} line */
  #take(line) {
    const answer = this.#answer;
    this.#answer = undefined;
    if (answer) answer(line);
    else this.emit("line", line);
  }

  /** @param {string | Uint8Array} data */
  write(data) {
    const text = typeof data === "string" ? data : this.#decoder.decode(data, { stream: true });
    if (!text) return;
    const lines = text.slice(Number(this.#afterReturn && text[0] === "\n")).split(/\r\n|[\r\n]/);
    this.#afterReturn = text.endsWith("\r");
    lines[0] = this.#partial + lines[0];
    this.#partial = /** @type {string} */ (lines.pop());
    for (const line of lines) this.#take(line);
  }

  /** @param {string} query @param {any} [options] @param {any} [answer] */
  question(query, options, answer = options) {
    if (this.closed) throw coded(Error, "ERR_USE_AFTER_CLOSE", "readline was closed");
    if (options?.signal?.aborted) return;
    options?.signal?.addEventListener("abort", () => this.#answer === answer && (this.#answer = undefined), { once: true });
    this.#answer = answer;
    this.output?.write(query);
    this.resume();
  }

  getPrompt() {
    return this.#prompt;
  }

  /** @param {string} prompt */
  setPrompt(prompt) {
    this.#prompt = prompt;
  }

  prompt() {
    this.output?.write(this.#prompt);
    this.resume();
  }

  getCursorPos() {
    return { rows: 0, cols: 0 };
  }

  /** @param {"pause" | "resume"} change */
  #flow(change) {
    if (this.paused === (change === "pause")) return this;
    this.paused = !this.paused;
    this.input?.[change]();
    this.emit(change);
    return this;
  }

  pause() {
    return this.#flow("pause");
  }

  resume() {
    return this.#flow("resume");
  }

  close() {
    if (this.closed) return;
    this.pause().closed = true;
    for (const [name, listener] of Object.entries(this.#listeners)) this.input?.removeListener(name, listener);
    this.emit("close");
  }

  [Symbol.asyncIterator]() {
    const events = on(this, "line", { close: ["close"], highWaterMark: 1024 });
    return (async function* () {
      for await (const [line] of events) yield line;
    })();
  }

  [Symbol.dispose]() {
    this.close();
  }
}

export class PromiseInterface extends Interface {
  /** @param {string} query @param {{ signal?: AbortSignal }} [options] @returns {Promise<string>} */
  question(query, options = {}) {
    return new Promise((resolve, reject) => {
      const abort = () => reject(abortError(undefined, { cause: options.signal?.reason }));
      if (options.signal?.aborted) abort();
      options.signal?.addEventListener("abort", abort, { once: true });
      super.question(query, options, resolve);
    });
  }
}
