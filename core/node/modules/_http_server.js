// node:_http_server, an old name for a part of node:http.
import { STATUS_CODES, Server, ServerResponse } from "./http.js";

export { STATUS_CODES, Server, ServerResponse };
export default { STATUS_CODES, Server, ServerResponse };
