// Calling an object's webSocketMessage(), webSocketClose() and webSocketError().
import { takeMessage } from "native:socket-events";

/** @typedef {import("./actor.js").Actor} Actor */

// As in <weft/websocket.h>. The types before CLOSE are those of messages.
const CLOSE = 2;
const ABNORMAL = 1006;

const { setTimeout, clearTimeout } = globalThis;

/** The handler is not stopped, but no longer counts as an event. @param {unknown} result @param {number} timeout */
function within(result, timeout) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`Hibernatable WebSocket event timed out after ${timeout} ms`)), timeout);
    Promise.resolve(result)
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}

/** A class need not have all the handlers. @param {any} instance @param {unknown} socket @param {number} type @param {unknown} data @param {number} code */
function handle(instance, socket, type, data, code) {
  if (type < CLOSE) return instance.webSocketMessage?.(socket, data);
  if (type === CLOSE || code === ABNORMAL) return instance.webSocketClose?.(socket, code, data, type === CLOSE);
  return instance.webSocketError?.(socket, new Error(String(data)));
}

/** @param {Actor} actor @param {unknown} socket @param {number} type @param {unknown} data @param {number} code @param {number} timeout */
function begin(actor, socket, type, data, code, timeout) {
  const result = handle(actor.instance, socket, type, data, code);
  return timeout && result !== undefined ? within(result, timeout) : result;
}

/** For the trigger. @param {Actor} actor @param {object} delivery */
export const deliver = (actor, delivery) => takeMessage(delivery, begin, actor);
