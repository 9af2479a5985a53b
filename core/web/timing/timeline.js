// The performance timeline: marks, measures, long tasks and their observers.
import { now, watchLongTasks } from "native:clock";
import { domTask } from "native:tasks";
import { INTERNAL, checkCallback, checkInternal, defineInterfaces, toDictionary } from "./idl.js";

const ENTRY_TYPES = Object.freeze(["longtask", "mark", "measure"]);
const MAX_BUFFERED_LONG_TASKS = 200;

const clone = structuredClone;

export class PerformanceEntry {
  #fields;

  /** @param {unknown} [key] */
  constructor(key = undefined, fields = { name: "", entryType: "", startTime: 0, duration: 0 }) {
    checkInternal(key);
    this.#fields = fields;
  }

  get name() {
    return this.#fields.name;
  }

  get entryType() {
    return this.#fields.entryType;
  }

  get startTime() {
    return this.#fields.startTime;
  }

  get duration() {
    return this.#fields.duration;
  }

  toJSON() {
    return "detail" in this ? { ...this.#fields, detail: this.detail } : { ...this.#fields };
  }
}

/** @param {unknown} value @param {string} what */
function toTimestamp(value, what) {
  const time = +(/** @type {number} */ (value));
  if (!(time >= 0 && time < Infinity)) throw new TypeError(`${what} must be a finite number, and not negative`);
  return time;
}

export class PerformanceMark extends PerformanceEntry {
  #detail;

  /** @param {string} name @param {unknown} [options] */
  constructor(name, options = undefined) {
    if (!arguments.length) throw new TypeError("PerformanceMark: a name is needed");
    const { detail = null, startTime = now() } = toDictionary(options, "a mark's options");
    super(INTERNAL, { name: `${name}`, entryType: "mark", startTime: toTimestamp(startTime, "startTime"), duration: 0 });
    this.#detail = clone(detail);
  }

  get detail() {
    return this.#detail;
  }
}

export class PerformanceMeasure extends PerformanceEntry {
  #detail;

  /** @param {unknown} [key] @param {unknown} [detail] */
  constructor(key = undefined, name = "", startTime = 0, duration = 0, detail = null) {
    super(key, { name, entryType: "measure", startTime, duration });
    this.#detail = clone(detail);
  }

  get detail() {
    return this.#detail;
  }
}

export class PerformanceLongTaskTiming extends PerformanceEntry {
  /** @type {readonly object[]} */
  #attribution = Object.freeze([]);

  get attribution() {
    return this.#attribution;
  }
}

/** @param {PerformanceEntry[]} entries @param {unknown} [name] @param {unknown} [type] */
function select(entries, name, type) {
  const [wantedName, wantedType] = [name, type].map((each) => (each === undefined ? each : `${each}`));
  return entries
    .filter((entry) => entry.name === (wantedName ?? entry.name) && entry.entryType === (wantedType ?? entry.entryType))
    .sort((a, b) => a.startTime - b.startTime);
}

export class PerformanceObserverEntryList {
  #entries;

  /** @param {unknown} [key] @param {PerformanceEntry[]} [entries] */
  constructor(key = undefined, entries = []) {
    checkInternal(key);
    this.#entries = entries;
  }

  getEntries() {
    return select(this.#entries);
  }

  /** @param {string} type */
  getEntriesByType(type) {
    return select(this.#entries, undefined, `${type}`);
  }

  /** @param {string} name @param {string} [type] */
  getEntriesByName(name, type = undefined) {
    return select(this.#entries, `${name}`, type);
  }
}

/** @type {Record<string, PerformanceEntry[]>} */
const buffers = { longtask: [], mark: [], measure: [] };
let droppedLongTasks = 0;

/** What each observer that is observing does with a new entry. @type {Set<(entry: PerformanceEntry) => void>} */
const watchers = new Set();

export class PerformanceObserver {
  #callback;
  /** @type {Set<string>} */
  #types = new Set();
  /** @type {PerformanceEntry[]} */
  #records = [];
  /** @type {string | undefined} */
  #style;
  #tellDropped = false;

  /** @param {Function} callback */
  constructor(callback) {
    checkCallback(callback, "PerformanceObserver");
    this.#callback = callback;
  }

  static get supportedEntryTypes() {
    return ENTRY_TYPES;
  }

  /** Every entry asks for a task, since one ends with its request; the first to run takes them all. */
  #watcher = (/** @type {PerformanceEntry} */ entry) => {
    if (!this.#types.has(entry.entryType)) return;
    this.#records.push(entry);
    domTask(() => this.#notify());
  };

  #notify() {
    if (!this.#records.length) return;
    const dropped = this.#types.has("longtask") ? droppedLongTasks : 0;
    const options = this.#tellDropped ? { droppedEntriesCount: dropped } : {};
    this.#tellDropped = false;
    this.#callback.call(this, new PerformanceObserverEntryList(INTERNAL, this.#records.splice(0)), this, options);
  }

  /** @param {unknown} [options] */
  observe(options = undefined) {
    const { buffered, entryTypes, type } = toDictionary(options, "observe's options");
    if ((entryTypes === undefined) === (type === undefined)) {
      throw new TypeError("observe: give either 'entryTypes' or 'type'");
    }
    if (type === undefined && Object(entryTypes) !== entryTypes) throw new TypeError("observe: 'entryTypes' is not a list");
    const style = type === undefined ? "entryTypes" : "type";
    if ((this.#style ??= style) !== style) {
      throw new DOMException(`this observer was started with '${this.#style}'`, "InvalidModificationError");
    }
    const types = [...(entryTypes ?? [type])].map(String).filter((each) => ENTRY_TYPES.includes(each));
    if (!types.length) return;
    this.#types = new Set(type === undefined ? types : [...this.#types, ...types]);
    this.#tellDropped = true;
    watchers.add(this.#watcher);
    if (type !== undefined && buffered) buffers[types[0]].forEach(this.#watcher);
  }

  disconnect() {
    watchers.delete(this.#watcher);
    this.#types.clear();
    this.#records = [];
  }

  takeRecords() {
    return this.#records.splice(0);
  }
}

defineInterfaces(PerformanceEntry, PerformanceMark, PerformanceMeasure, PerformanceLongTaskTiming);
defineInterfaces(PerformanceObserver, PerformanceObserverEntryList);

/** @template {PerformanceEntry} T @param {T} entry */
function record(entry) {
  const buffer = buffers[entry.entryType];
  if (buffer === buffers.longtask && buffer.length === MAX_BUFFERED_LONG_TASKS) droppedLongTasks++;
  else buffer.push(entry);
  for (const watcher of watchers) watcher(entry);
  return entry;
}

watchLongTasks();

/** @param {number} startTime @param {number} duration @param {number} realms how many it ran script in */
export function longTask(startTime, duration, realms) {
  const name = realms > 1 ? "multiple-contexts" : "self";
  record(new PerformanceLongTaskTiming(INTERNAL, { name, entryType: "longtask", startTime, duration }));
}

// The rest are methods of `performance`.

/** @param {string} name @param {unknown} [options] */
export const mark = (name, options) => record(new PerformanceMark(name, options));

/** @param {unknown} mark a time, or the name of a mark */
function timeOf(mark) {
  if (typeof mark === "number") return toTimestamp(mark, "a measure's time");
  const name = `${mark}`;
  const found = buffers.mark.findLast((each) => each.name === name);
  if (!found) throw new DOMException(`there is no mark named '${name}'`, "SyntaxError");
  return found.startTime;
}

/** @param {string} name @param {unknown} [startOrOptions] @param {unknown} [endMark] */
export function measure(name, startOrOptions, endMark) {
  const named = startOrOptions !== undefined && startOrOptions !== null && Object(startOrOptions) !== startOrOptions;
  const { detail, duration, end, start } = toDictionary(named ? { start: `${startOrOptions}` } : startOrOptions, "");
  const given = [start, end, duration].filter((each) => each !== undefined).length;
  if (!named && (given || detail !== undefined)) {
    if (endMark !== undefined) throw new TypeError("measure: options cannot go with an end mark");
    if ((start === undefined && end === undefined) || given === 3) {
      throw new TypeError("measure: give 'start' or 'end', and at most two of these and 'duration'");
    }
  }
  const length = duration === undefined ? undefined : toTimestamp(duration, "duration");
  const last = endMark === undefined ? end : `${endMark}`;
  const endTime = last !== undefined ? timeOf(last) : length === undefined ? now() : timeOf(start) + length;
  const startTime = start !== undefined ? timeOf(start) : length === undefined ? 0 : endTime - length;
  return record(new PerformanceMeasure(INTERNAL, `${name}`, startTime, endTime - startTime, detail));
}

/** @param {string} type @returns {(name?: string) => void} */
const clearer = (type) => (name) => {
  buffers[type] = name === undefined ? [] : buffers[type].filter((entry) => entry.name !== `${name}`);
};

export const clearMarks = clearer("mark");
export const clearMeasures = clearer("measure");

const onTimeline = () => [...buffers.mark, ...buffers.measure];

export const getEntries = () => select(onTimeline());

/** @param {string} type */
export const getEntriesByType = (type) => select(onTimeline(), undefined, `${type}`);

/** @param {string} name @param {string} [type] */
export const getEntriesByName = (name, type) => select(onTimeline(), `${name}`, type);
