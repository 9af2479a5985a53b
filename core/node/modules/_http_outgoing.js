// node:_http_outgoing, an old name for a part of node:http.
import { OutgoingMessage, validateHeaderName, validateHeaderValue } from "./http.js";

export { OutgoingMessage, validateHeaderName, validateHeaderValue };
export default { OutgoingMessage, validateHeaderName, validateHeaderValue };
