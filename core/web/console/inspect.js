// Any value as readable text. Users' getters and proxy traps are not called.
import { kindOf, promiseState, unproxy } from "native:console";

const LINE_WIDTH = 80;
const DEFAULT_DEPTH = 4;
const MAX_DEPTH = 64;
const MAX_ITEMS = 100;
const MAX_PROPERTIES = 1000;
const MAX_STRING = 10000;
const MAX_BYTES = 50;
const MAX_OBJECTS = 10000;
const CUSTOM = Symbol.for("nodejs.util.inspect.custom");

const { getOwnPropertyDescriptor, getPrototypeOf } = Object;
const TypedArray = getPrototypeOf(Uint8Array);

/**
 * @typedef {object} Walk
 * @property {number} depth how many levels are shown
 * @property {object[]} path the objects that are being shown, outermost first
 * @property {Map<object, number>} cycles the number of each object that something leads back to
 * @property {number} budget how many more objects may be opened
 */

/**
 * @typedef {object} Shape
 * @property {string} head what stands before the brackets
 * @property {() => string[]} [items] what stands in them before the properties
 * @property {(string | symbol)[]} [keys] the properties, if not the enumerable ones
 * @property {boolean} [list] it has square brackets
 * @property {boolean} [bare] it has no brackets if they would be empty
 */

/** @type {Record<string, string>} */
const ESCAPES = { "\n": "\\n", "\t": "\\t", "\r": "\\r", "\b": "\\b", "\f": "\\f", "\\": "\\\\" };

/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} byte */
const hex = (byte) => byte.toString(16).padStart(2, "0");

/** @param {string} text */
function quote(text) {
  const shown = text.slice(0, MAX_STRING);
  const mark = ["'", '"', "`"].find((each) => !shown.includes(each)) ?? "'";
  const escaped = shown.replace(/[\p{Cc}\p{Cs}\\']/gu, (char) => {
    if (char === "'") return mark === "'" ? "\\'" : char;
    const code = char.charCodeAt(0);
    return ESCAPES[char] ?? `\\${code > 0xff ? "u" : "x"}${hex(code).toUpperCase()}`;
  });
  const rest = text.length - shown.length;
  return mark + escaped + mark + (rest ? `... ${counted(rest, "more character")}` : "");
}

/** @param {unknown} value */
function showPrimitive(value) {
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") return `${value}n`;
  return Object.is(value, -0) ? "-0" : String(value);
}

/** @param {string | symbol} key */
function showKey(key) {
  if (typeof key === "symbol") return `[${String(key)}]`;
  return /^[A-Za-z_$][\w$]*$/.test(key) ? key : quote(key);
}

/** An object and its prototypes. @param {object} object */
function* chain(object) {
  for (let each = object; each; each = unproxy(getPrototypeOf(each))) yield each;
}

/** A data property, own or inherited. @param {object} object @param {string | symbol} key */
function peek(object, key) {
  for (const each of chain(object)) {
    const descriptor = getOwnPropertyDescriptor(each, key);
    if (descriptor) return descriptor.value;
  }
}

/** A built-in getter's answer. @param {object} prototype @param {string} key @param {object} object */
const slot = (prototype, key, object) => getOwnPropertyDescriptor(prototype, key)?.get?.call(object);

/** @param {object} object @param {string} kind */
function nameOf(object, kind) {
  const prototype = unproxy(getPrototypeOf(object));
  if (!prototype) return `[${kind}: null prototype]`;
  const constructor = unproxy(peek(prototype, "constructor"));
  const name = typeof constructor === "function" && peek(constructor, "name");
  const tag = peek(object, Symbol.toStringTag);
  const own = name && typeof name === "string" ? name : kind;
  return typeof tag === "string" && tag !== own ? `${own} [${tag}]` : own;
}

/** @param {object} object */
const enumerableKeys = (object) =>
  Reflect.ownKeys(object).filter((key) => Object.prototype.propertyIsEnumerable.call(object, key));

/** @param {string | symbol} key */
const isIndex = (key) => typeof key === "string" && /^(0|[1-9]\d{0,9})$/.test(key);

/** Listing the keys of a huge array would cost more than all the rest. @param {any} array */
const namedKeys = (array) => (array.length > MAX_OBJECTS ? [] : enumerableKeys(array).filter((key) => !isIndex(key)));

/**
 * @template T
 * @param {Iterable<T>} iterable @param {number | undefined} size @param {(item: T) => string} showItem
 */
function firstItems(iterable, size, showItem) {
  const items = [];
  for (const item of iterable) {
    if (items.length === MAX_ITEMS) return [...items, size ? `... ${counted(size - MAX_ITEMS, "more item")}` : "..."];
    items.push(showItem(item));
  }
  return items;
}

/** @param {Walk} walk @param {PropertyDescriptor | undefined} descriptor */
function showDescriptor(walk, descriptor) {
  if (descriptor?.get) return descriptor.set ? "[Getter/Setter]" : "[Getter]";
  return descriptor?.set ? "[Setter]" : show(walk, descriptor?.value);
}

/** @param {Walk} walk @param {object} object @param {string | symbol} key */
function showProperty(walk, object, key) {
  let descriptor;
  try {
    descriptor = getOwnPropertyDescriptor(object, key);
  } catch {
    return `${showKey(key)}: <uninitialized>`;
  }
  return `${descriptor?.enumerable ? showKey(key) : `[${String(key)}]`}: ${showDescriptor(walk, descriptor)}`;
}

/** @param {Walk} walk @param {unknown[]} array */
function arrayItems(walk, array) {
  const items = [];
  let index = 0;
  /** @type {number[] | undefined} */
  let present;
  while (index < array.length && items.length < MAX_ITEMS) {
    const descriptor = getOwnPropertyDescriptor(array, index);
    if (descriptor) {
      items.push(showDescriptor(walk, descriptor));
      index++;
      continue;
    }
    present ??= Object.getOwnPropertyNames(array).filter(isIndex).map(Number);
    const next = present.find((each) => each > index) ?? array.length;
    items.push(`<${counted(next - index, "empty item")}>`);
    index = next;
  }
  return index < array.length ? [...items, `... ${counted(array.length - index, "more item")}`] : items;
}

/** @param {ArrayBuffer} buffer */
function bufferItems(buffer) {
  if (buffer.detached) return ["(detached)", "byteLength: 0"];
  const bytes = new Uint8Array(buffer);
  const rest = bytes.length > MAX_BYTES ? ` ... ${counted(bytes.length - MAX_BYTES, "more byte")}` : "";
  const contents = Array.from(bytes.subarray(0, MAX_BYTES), hex).join(" ");
  return [`[Uint8Contents]: <${contents}${rest}>`, `byteLength: ${bytes.length}`];
}

/** @param {Function} fn @returns {Shape} */
function functionShape(fn) {
  const named = peek(fn, "name");
  const name = typeof named === "string" ? named : "";
  if (/^class\b/.test(Function.prototype.toString.call(fn))) {
    const base = peek(unproxy(getPrototypeOf(fn)) ?? {}, "name");
    return { head: `[class ${name || "(anonymous)"}${base ? ` extends ${base}` : ""}]`, bare: true };
  }
  const tag = peek(fn, Symbol.toStringTag);
  return { head: `[${typeof tag === "string" ? tag : "Function"}${name ? `: ${name}` : " (anonymous)"}]`, bare: true };
}

/** @param {Error} error @param {string} className @returns {Shape} */
function errorShape(error, className) {
  const name = error.name === "Error" && /^\w+Error$/.test(className) ? className : String(error.name);
  const title = error.message ? `${name}: ${error.message}` : name;
  // The message comes first in a stack, and may itself quote frames.
  const stack = typeof error.stack === "string" ? error.stack : "";
  const frames = (title.includes("\n") ? stack.replace(error.message, "") : stack).match(/^ +at .*/gm) ?? [];
  const hidden = ["cause", "errors"].filter((key) => getOwnPropertyDescriptor(error, key)?.enumerable === false);
  const keys = enumerableKeys(error).filter((key) => key !== "name" && key !== "message" && key !== "stack");
  return { head: frames.length ? [title, ...frames].join("\n") : `[${title}]`, keys: [...keys, ...hidden], bare: true };
}

/**
 * A Web interface keeps its state behind enumerable getters, on prototypes that bear its name.
 * @param {Walk} walk @param {any} object @param {string} kind
 */
function interfaceItems(walk, object, kind) {
  if (kind === "Platform" && typeof peek(object, "entries") === "function") {
    return firstItems(object.entries(), undefined, ([key, value]) => `${show(walk, key)} => ${show(walk, value)}`);
  }
  const items = [];
  for (const prototype of [...chain(object)].slice(1).reverse()) {
    if (!Object.hasOwn(prototype, Symbol.toStringTag)) continue;
    for (const key of Object.keys(prototype)) {
      if (!getOwnPropertyDescriptor(prototype, key)?.get || /^on[a-z]+$/.test(key)) continue;
      try {
        items.push(`${showKey(key)}: ${show(walk, slot(prototype, key, object))}`);
      } catch {
        items.push(`${showKey(key)}: [Getter]`);
      }
    }
  }
  return items;
}

/** @param {Walk} walk @param {any} object @param {string} kind @param {string} name @returns {Shape} */
function shapeOf(walk, object, kind, name) {
  if (typeof object === "function") return functionShape(object);
  switch (kind) {
    case "Array":
    case "Arguments": {
      const head = kind === "Arguments" ? "[Arguments]" : name === "Array" ? "" : `${name}(${object.length})`;
      return { head, items: () => arrayItems(walk, object), keys: namedKeys(object), list: true };
    }
    case "Map":
    case "Set": {
      const { prototype } = kind === "Map" ? Map : Set;
      const size = slot(prototype, "size", object);
      /** @param {unknown[]} entry */
      const showEntry = ([key, value]) => show(walk, key) + (kind === "Map" ? ` => ${show(walk, value)}` : "");
      const items = () => firstItems(Reflect.apply(prototype.entries, object, []), size, showEntry);
      return { head: `${name.replace(` [${kind}]`, "")}(${size})`, items };
    }
    case "WeakMap":
    case "WeakSet":
      return { head: name, items: () => ["<items unknown>"] };
    case "WeakRef":
      return { head: name, items: () => [show(walk, WeakRef.prototype.deref.call(object))] };
    case "Promise": {
      const [state, value] = promiseState(object);
      return { head: name, items: () => [state ? (state === 2 ? "<rejected> " : "") + show(walk, value) : "<pending>"] };
    }
    case "ArrayBuffer":
    case "SharedArrayBuffer":
      return { head: name, items: () => bufferItems(object) };
    case "DataView": {
      const keys = object.buffer.detached ? ["buffer"] : ["byteLength", "byteOffset", "buffer"];
      return { head: name, items: () => keys.map((key) => `${key}: ${show(walk, object[key])}`) };
    }
    case "Error":
    case "DOMException":
      return errorShape(object, name);
    case "Date":
      return { head: Date.prototype.toJSON.call(new Date(object)) ?? "Invalid Date", bare: true };
    case "RegExp":
      return { head: RegExp.prototype.toString.call(object), bare: true };
    case "Number":
    case "String":
    case "Boolean":
    case "Symbol":
    case "BigInt": {
      const value = Reflect.apply(globalThis[kind].prototype.valueOf, object, []);
      return { head: `[${kind}: ${showPrimitive(value)}]`, keys: namedKeys(object), bare: true };
    }
  }
  if (ArrayBuffer.isView(object)) {
    const length = slot(TypedArray.prototype, "length", object);
    const items = () => firstItems(length ? TypedArray.prototype.values.call(object) : [], length, showPrimitive);
    return { head: `${name}(${length})`, items, keys: namedKeys(object), list: true };
  }
  return { head: name === "Object" ? "" : name, items: () => interfaceItems(walk, object, kind) };
}

/** Many short items share lines. @param {string[]} items @param {number} width */
function fillLines(items, width) {
  const lines = [items[0]];
  for (const item of items.slice(1)) {
    if (lines[lines.length - 1].length + item.length + 3 > width) lines.push(item);
    else lines[lines.length - 1] += `, ${item}`;
  }
  return lines;
}

/** @param {Shape} shape @param {string[]} items @param {number} level */
function layOut({ head, list, bare }, items, level) {
  const [open, close] = list ? "[]" : "{}";
  const start = head ? `${head} ${open}` : open;
  if (!items.length) return bare ? head : start + close;
  const width = LINE_WIDTH - 2 * level;
  const line = `${start} ${items.join(", ")} ${close}`;
  if (line.length <= width && !line.includes("\n")) return line;
  const short = list && items.length > 6 && items.every((item) => item.length <= 24 && !item.includes("\n"));
  const lines = short ? fillLines(items, width - 2) : items;
  return `${start}\n  ${lines.join(",\n").replaceAll("\n", "\n  ")}\n${close}`;
}

/** @param {Walk} walk @param {any} object @returns {string} */
function showObject(walk, object) {
  const level = walk.path.length - 1;
  const custom = peek(object, CUSTOM);
  if (typeof custom === "function" && !Object.hasOwn(object, "constructor") && level < MAX_DEPTH) {
    const shown = custom.call(object, walk.depth - level, { depth: walk.depth - level, stylize: String }, inspect);
    if (shown !== object) return typeof shown === "string" ? shown : show(walk, shown);
  }
  const kind = kindOf(object);
  const name = nameOf(object, kind);
  const shape = shapeOf(walk, object, kind, name);
  const keys = shape.keys ?? enumerableKeys(object);
  if (level > walk.depth || walk.budget-- <= 0) {
    return shape.bare ? shape.head : name.startsWith("[") ? name : `[${name}]`;
  }
  const items = shape.items?.() ?? [];
  for (const key of keys.slice(0, MAX_PROPERTIES)) items.push(showProperty(walk, object, key));
  if (keys.length > MAX_PROPERTIES) items.push(`... ${counted(keys.length - MAX_PROPERTIES, "more key")}`);
  const number = walk.cycles.get(object);
  return (number ? `<ref *${number}> ` : "") + layOut(shape, items, level);
}

/** @param {Walk} walk @param {unknown} value @returns {string} */
function show(walk, value) {
  if (!kindOf(value)) return showPrimitive(value);
  let object;
  try {
    object = unproxy(value);
  } catch {
    return "<Revoked Proxy>";
  }
  if (walk.path.includes(object)) {
    if (!walk.cycles.has(object)) walk.cycles.set(object, walk.cycles.size + 1);
    return `[Circular *${walk.cycles.get(object)}]`;
  }
  walk.path.push(object);
  try {
    return showObject(walk, object);
  } finally {
    walk.path.pop();
  }
}

/** @param {unknown} value @param {{ depth?: number | null } | null} [options] a null depth is the most */
export function inspect(value, options) {
  const depth = options?.depth === null ? MAX_DEPTH : Math.min(options?.depth ?? DEFAULT_DEPTH, MAX_DEPTH);
  return show({ depth, path: [], cycles: new Map(), budget: MAX_OBJECTS }, value);
}
