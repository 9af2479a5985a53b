// node:worker_threads. A function is a main thread that can start no other.
import { unsupportedIn } from "../unsupported.js";

export const {
  Worker, markAsUncloneable, markAsUntransferable, moveMessagePortToContext, postMessageToThread, receiveMessageOnPort,
} = unsupportedIn("worker_threads");

export const { MessageChannel, MessagePort } = globalThis;
export const BroadcastChannel = globalThis.BroadcastChannel ?? unsupportedIn("worker_threads").BroadcastChannel;
export const isMainThread = true, isInternalThread = false, threadId = 0, parentPort = null, workerData = null;
export const resourceLimits = {};
export const SHARE_ENV = Symbol.for("nodejs.worker_threads.SHARE_ENV");
export const isMarkedAsUntransferable = () => false;

const data = new Map();

export const getEnvironmentData = (/** @type {unknown} */ key) => data.get(key);
export const setEnvironmentData = (/** @type {unknown} */ key, /** @type {unknown} */ value) => void data.set(key, value);

export default {
  BroadcastChannel, MessageChannel, MessagePort, SHARE_ENV, getEnvironmentData, isInternalThread, isMainThread,
  isMarkedAsUntransferable, parentPort, resourceLimits, setEnvironmentData, threadId, workerData, Worker,
  markAsUncloneable, markAsUntransferable, moveMessagePortToContext, postMessageToThread, receiveMessageOnPort,
};
