// node:cluster. A function is a primary that can start no workers.
import { EventEmitter } from "./events.js";
import { unsupportedIn } from "../unsupported.js";

export const { Worker, disconnect, fork, setupMaster, setupPrimary } = unsupportedIn("cluster");

export const isMaster = true, isPrimary = true, isWorker = false;
export const SCHED_NONE = 1, SCHED_RR = 2, schedulingPolicy = SCHED_RR;
export const settings = {}, workers = {};

export default Object.assign(new EventEmitter(), {
  isMaster, isPrimary, isWorker, SCHED_NONE, SCHED_RR, schedulingPolicy, settings, workers, Worker, disconnect, fork,
  setupMaster, setupPrimary,
});
