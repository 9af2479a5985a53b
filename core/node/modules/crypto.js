// node:crypto, whose members are listed in api.js so that they are also its default export.
import * as api from "../crypto/api.js";

export * from "../crypto/api.js";
export default { ...api };
