// node:punycode, as unenv has it.
import * as punycode from "../packages/punycode.js";

export * from "../packages/punycode.js";

export default { ...punycode };
