// node:_http_agent, an old name for a part of node:http.
import { Agent, globalAgent } from "./http.js";

export { Agent, globalAgent };
export default { Agent, globalAgent };
