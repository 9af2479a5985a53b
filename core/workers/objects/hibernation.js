// The hibernation API of a DurableObjectState, whose WebSockets the host keeps.
import { accept, answerTime, eventTimeout, getResponse, listSockets, listTags, setResponse } from "native:hibernation";

const MAX_TAGS = 10;
const MAX_TAG_LENGTH = 256;
const MAX_RESPONSE_BYTES = 2048;
const MAX_TIMEOUT = 7 * 24 * 60 * 60 * 1000;

/** @param {string} method @param {string} type @param {number} [position] */
const wrongType = (method, type, position = 1) =>
  new TypeError(`Failed to execute '${method}' on 'DurableObjectState': parameter ${position} is not of type '${type}'.`);

export class WebSocketRequestResponsePair {
  #request;
  #response;

  /** @param {unknown} request @param {unknown} response */
  constructor(request, response) {
    if (request === undefined || response === undefined) throw new TypeError("WebSocketRequestResponsePair needs a request and a response");
    this.#request = `${request}`;
    this.#response = `${response}`;
  }

  get request() {
    return this.#request;
  }

  get response() {
    return this.#response;
  }

  static {
    Object.defineProperty(this.prototype, Symbol.toStringTag, { value: "WebSocketRequestResponsePair", configurable: true });
  }
}

/** @param {object} handle @param {unknown} socket @param {unknown} tags */
export function acceptWebSocket(handle, socket, tags = []) {
  if (!Array.isArray(tags)) throw wrongType("acceptWebSocket", "Array", 2);
  /** @type {Set<string>} */
  const distinct = new Set();
  for (const given of tags) {
    const tag = `${given}`;
    if (tag.length > MAX_TAG_LENGTH) throw new Error(`"${tag}" is longer than the max tag length (${MAX_TAG_LENGTH} characters).`);
    if (distinct.add(tag).size > MAX_TAGS) throw new Error(`a Hibernatable WebSocket cannot have more than ${MAX_TAGS} tags`);
  }
  accept(handle, socket, ...distinct);
}

/** @param {object} handle @param {unknown} tag */
export const getWebSockets = (handle, tag) => listSockets(handle, tag === undefined ? tag : `${tag}`);

/** @param {unknown} socket */
export function getTags(socket) {
  const tags = listTags(socket);
  if (!tags) throw new Error("you must call 'acceptWebSocket()' before attempting to access the tags of a WebSocket.");
  return tags;
}

/** @param {string} what @param {string} text */
function checked(what, text) {
  const { length } = new TextEncoder().encode(text);
  if (length > MAX_RESPONSE_BYTES)
    throw new RangeError(`${what} cannot be larger than ${MAX_RESPONSE_BYTES} bytes. A ${what.toLowerCase()} of size ${length} was provided.`);
  return text;
}

/** @param {object} handle @param {unknown} pair */
export function setAutoResponse(handle, pair) {
  if (pair === undefined) return setResponse(handle);
  if (!(pair instanceof WebSocketRequestResponsePair)) throw wrongType("setWebSocketAutoResponse", "WebSocketRequestResponsePair");
  return setResponse(handle, checked("Request", pair.request), checked("Response", pair.response));
}

/** @param {object} handle */
export function getAutoResponse(handle) {
  const request = getResponse(handle, true);
  const response = getResponse(handle, false);
  return request === undefined || response === undefined ? null : new WebSocketRequestResponsePair(request, response);
}

/** @param {unknown} socket */
export function getAutoResponseTimestamp(socket) {
  const time = answerTime(socket);
  return time ? new Date(time) : null;
}

/** @param {object} handle @param {unknown} given */
export function setEventTimeout(handle, given = 0) {
  const timeout = Math.trunc(Number(given));
  if (!(timeout >= 0)) throw wrongType("setHibernatableWebSocketEventTimeout", "unsigned integer");
  if (timeout > MAX_TIMEOUT) throw new Error(`Event timeout should not exceed ${MAX_TIMEOUT} ms.`);
  eventTimeout(handle, timeout);
}

/** @param {object} handle */
export const getEventTimeout = (handle) => eventTimeout(handle) || null;
