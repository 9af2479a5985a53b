// node:crypto.
import * as api from "../crypto/api.js";

export * from "../crypto/api.js";
export default { ...api };
