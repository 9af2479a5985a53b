// node:_http_common, an old name for a part of node:http.
import { METHODS as methods } from "./http.js";

export { methods };
export default { methods };
