// cloudflare:workflows. weft runs no workflow, but a bundle that defines one must load.

export class NonRetryableError extends Error {
  /** @param {string} message */
  constructor(message, name = "NonRetryableError") {
    super(message);
    this.name = name;
  }
}
