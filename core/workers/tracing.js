// The API for custom spans. weft collects no traces, so every span is one that is not sampled.

class Span {
  get isTraced() {
    return false;
  }

  setAttribute() {
    return this;
  }

  setAttributes() {
    return this;
  }

  end() {}
}

/**
 * @param {string} _name
 * @param {(span: Span, ...args: unknown[]) => unknown} callback
 * @param {unknown[]} args
 */
const enterSpan = (_name, callback, ...args) => callback(new Span(), ...args);

export const tracing = { enterSpan, startActiveSpan: enterSpan, startSpan: () => new Span(), Span };
