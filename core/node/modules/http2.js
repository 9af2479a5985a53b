// node:http2, which has only its constants. fetch() and node:http make requests.
import { constants } from "../packages/http2.js";
import { unsupportedIn } from "../unsupported.js";

export const {
  Http2ServerRequest, Http2ServerResponse, connect, createSecureServer, createServer, getDefaultSettings,
  getPackedSettings, getUnpackedSettings, performServerHandshake,
} = unsupportedIn("http2");

export { constants };
export const sensitiveHeaders = Symbol("sensitiveHeaders");

export default {
  constants, sensitiveHeaders, Http2ServerRequest, Http2ServerResponse, connect, createSecureServer, createServer,
  getDefaultSettings, getPackedSettings, getUnpackedSettings, performServerHandshake,
};
