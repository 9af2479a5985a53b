// node:_http_common, an old name for a part of node:http.
import { hasInvalidChar as _checkInvalidHeaderChar, isToken as _checkIsHttpToken } from "../http/fields.js";
import { METHODS as methods } from "./http.js";

export { _checkInvalidHeaderChar, _checkIsHttpToken, methods };
export default { _checkInvalidHeaderChar, _checkIsHttpToken, methods };
