// node:_http_incoming, an old name for a part of node:http.
import { IncomingMessage } from "./http.js";

export { IncomingMessage };
export default { IncomingMessage };
