// The constants of HTTP/2, from unenv.
export { constants } from "unenv/node/http2";
