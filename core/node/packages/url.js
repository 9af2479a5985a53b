// Node's legacy URL parser, from unenv.
export { Url } from "unenv/node/url";
