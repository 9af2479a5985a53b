// node:perf_hooks: the Web's performance API, with the members that Node.js adds to it.
import { unsupportedIn } from "../unsupported.js";

export const { PerformanceResourceTiming, createHistogram, importHistogram, monitorEventLoopDelay } = unsupportedIn("perf_hooks");

export const {
  performance, Performance, PerformanceEntry, PerformanceMark, PerformanceMeasure, PerformanceObserver,
  PerformanceObserverEntryList,
} = /** @type {any} */ (globalThis);

/** @param {string} prefix @param {Record<string, number>} values */
const named = (prefix, values) => Object.entries(values).map(([name, value]) => [`NODE_PERFORMANCE_${prefix}_${name}`, value]);

export const constants = Object.freeze(Object.fromEntries([
  ...named("GC", { MINOR: 1, MAJOR: 4, INCREMENTAL: 8, WEAKCB: 16 }),
  ...named("GC_FLAGS", {
    NO: 0, CONSTRUCT_RETAINED: 2, FORCED: 4, SYNCHRONOUS_PHANTOM_PROCESSING: 8, ALL_AVAILABLE_GARBAGE: 16,
    ALL_EXTERNAL_MEMORY: 32, SCHEDULE_IDLE: 64,
  }),
  ...named("ENTRY_TYPE", { GC: 0, HTTP: 1, HTTP2: 2, NET: 3, DNS: 4 }),
  ...named("MILESTONE", {
    TIME_ORIGIN_TIMESTAMP: 0, TIME_ORIGIN: 1, ENVIRONMENT: 2, NODE_START: 3, V8_START: 4, LOOP_START: 5, LOOP_EXIT: 6,
    BOOTSTRAP_COMPLETE: 7,
  }),
]));

// The event loop is shared with other tenants, so as on workerd nothing is told of it, and nothing is timed.
export const eventLoopUtilization = () => ({ idle: 0, active: 0, utilization: 0 });
export const timerify = (/** @type {Function} */ steps) => steps;

class PerformanceNodeTiming {
  toJSON() {
    return { ...this };
  }
}

const nodeTiming = Object.assign(new PerformanceNodeTiming(), {
  name: "node", entryType: "node", startTime: 0, duration: 0, nodeStart: 0, v8Start: 0, environment: 0,
  bootstrapComplete: 0, loopStart: 0, loopExit: 0, idleTime: 0, uvMetricsInfo: { loopCount: 0, events: 0, eventsWaiting: 0 },
});

Object.assign(Performance.prototype, {
  eventLoopUtilization, timerify, nodeTiming, markResourceTiming() {}, clearResourceTimings() {}, setResourceTimingBufferSize() {},
});

export default {
  performance, Performance, PerformanceEntry, PerformanceMark, PerformanceMeasure, PerformanceObserver,
  PerformanceObserverEntryList, constants, eventLoopUtilization, timerify, PerformanceResourceTiming, createHistogram,
  importHistogram, monitorEventLoopDelay,
};
