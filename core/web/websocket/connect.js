// The steps of `new WebSocket()`. Its handshake is a fetch, so it has the same policy, turns and guard against loops.
import { connecting, failed, handshake, opened } from "native:websocket";

const TOKEN = /^[!#$%&'*+\-.^_`|~0-9A-Za-z]+$/;

/** @param {string} cause */
const refusal = (cause) => new DOMException(`WebSocket Constructor: ${cause}`, "SyntaxError");

/** @param {unknown} given */
function parseUrl(given) {
  const url = URL.parse(`${given}`);
  if (!url) throw refusal("The url is invalid.");
  if (url.protocol === "http:" || url.protocol === "https:") url.protocol = url.protocol.replace("http", "ws");
  if (url.protocol !== "ws:" && url.protocol !== "wss:") throw refusal("The url scheme must be ws or wss.");
  if (url.href.includes("#")) throw refusal("The url fragment must be empty.");
  return url;
}

/** @param {any} given */
function parseProtocols(given) {
  if (given === undefined) return [];
  const isList = Object(given) === given && Symbol.iterator in given;
  const protocols = Array.from(isList ? given : [given], (name) => `${name}`);
  if (!protocols.every((name) => TOKEN.test(name))) {
    throw refusal(isList ? "One of the protocol header tokens is invalid." : "The protocol header token is invalid.");
  }
  if (new Set(protocols).size < protocols.length) throw refusal("The protocols header cannot have repeating values.");
  return protocols;
}

/**
 * @param {object} socket
 * @param {URL} url
 * @param {string[]} protocols
 * @param {AbortSignal} signal
 */
async function open(socket, url, protocols, signal) {
  const headers = [["Upgrade", "websocket"]];
  if (protocols.length) headers.push(["Sec-WebSocket-Protocol", protocols.join(", ")]);
  const response = await handshake(url.href, { headers: /** @type {[string, string][]} */ (headers), redirect: "manual", signal });
  signal.throwIfAborted();
  const protocol = response.headers.get("sec-websocket-protocol");
  const prefix = "Failed to establish the WebSocket connection:";
  if (!response.webSocket) {
    response.body?.cancel().catch(() => {});
    throw new TypeError(`${prefix} expected server to reply with HTTP status code 101 (switching protocols), but received ${response.status} instead.`);
  }
  if (protocol !== null && !protocols.includes(protocol)) throw new TypeError(`${prefix} the server chose a protocol that was not offered.`);
  opened(socket, response.webSocket, protocol);
}

/**
 * @param {object} socket
 * @param {unknown} givenUrl
 * @param {unknown} givenProtocols
 */
export function connect(socket, givenUrl, givenProtocols) {
  const url = parseUrl(givenUrl);
  const protocols = parseProtocols(givenProtocols);
  const controller = new AbortController();
  connecting(socket, url.href, () => controller.abort(new Error("Called close before connection was established.")));
  open(socket, url, protocols, controller.signal).catch((error) => failed(socket, error));
}
