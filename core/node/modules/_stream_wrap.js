// node:_stream_wrap, which a function cannot have.
import { unsupported } from "../unsupported.js";

export default unsupported("_stream_wrap.JSStreamSocket");
