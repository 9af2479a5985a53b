// node:_http_client, an old name for a part of node:http.
import { ClientRequest } from "./http.js";

export { ClientRequest };
export default { ClientRequest };
