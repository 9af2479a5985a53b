// What util.inspect() shows of each kind of object, before that object's properties.
import { decode } from "native:buffer";
import { promiseState } from "native:console";
import { HEX } from "../buffer/encodings.js";
import { describeError } from "./inspect-error.js";
import { counted, showPrimitive } from "./inspect-text.js";
import { isIndex, namedKeys, ownKeys } from "./keys.js";
import { isModuleNamespaceObject } from "./types.js";

/** @typedef {import("./inspect.js").Walk} Walk */

/**
 * @typedef {object} Shape
 * @property {(string | symbol)[]} keys the properties to show
 * @property {string} [base] text that stands alone if there are no items or properties
 * @property {string} [head] or else, what stands before the bracket
 * @property {() => string[]} [items]
 * @property {boolean} [list] it has square brackets
 * @property {boolean} [empty] it has no items, so even past the depth limit it can be shown whole
 * @property {boolean} [unordered] its items may be sorted
 * @property {boolean} [whole] past the depth limit, its base is still shown
 */

/** @typedef {{ name: string | null, tag: string }} Label The name is null if there is no prototype. */

const { getOwnPropertyDescriptor, getPrototypeOf } = Object;
const TypedArray = getPrototypeOf(Uint8Array);

/** A built-in getter's answer. @param {object} prototype @param {string} key @param {object} object */
const slot = (prototype, key, object) => getOwnPropertyDescriptor(prototype, key)?.get?.call(object);

/** @param {Label} label */
const tagOf = ({ name, tag }) => (tag && tag !== name ? ` [${tag}]` : "");

/** Such as "Map(2)" or "[Object: null prototype]". @param {Label} label @param {string} kind */
export function titleOf(label, kind, size = "") {
  if (label.name !== null) return label.name + size + tagOf(label);
  return `[${kind}${size}: null prototype]${tagOf({ name: kind, tag: label.tag })}`;
}

/** @param {string[]} items @param {number} rest */
const withRest = (items, rest) => (rest > 0 ? [...items, `... ${counted(rest, "more item")}`] : items);

/** @template T @param {Walk} walk @param {Iterable<T>} source @param {number} size @param {(item: T) => string} show */
function firstItems(walk, source, size, show) {
  const items = [];
  for (const item of size ? source : []) {
    if (items.length >= walk.maxArrayLength) break;
    items.push(show(item));
  }
  return withRest(items, size - items.length);
}

/** @param {Walk} walk @param {unknown[]} array */
function arrayItems(walk, array) {
  const { length } = array;
  const items = [];
  /** @type {number[] | undefined} */
  let present;
  let index = 0, next = 0;
  while (index < length && items.length < walk.maxArrayLength) {
    const descriptor = getOwnPropertyDescriptor(array, index);
    if (descriptor) {
      items.push(walk.member(array, descriptor));
      index++;
      continue;
    }
    present ??= Object.getOwnPropertyNames(array).filter(isIndex).map(Number);
    while (present[next] <= index) next++;
    const end = present[next] ?? length;
    items.push(walk.stylize(`<${counted(end - index, "empty item")}>`, "undefined"));
    index = end;
  }
  return withRest(items, length - index);
}

/** @param {Walk} walk @param {any} array @param {number} length */
function typedItems(walk, array, length) {
  const values = length ? TypedArray.prototype.values.call(array) : [];
  const items = firstItems(walk, values, length, (value) => showPrimitive(walk, value));
  if (!walk.showHidden) return items;
  for (const key of ["BYTES_PER_ELEMENT", "length", "byteLength", "byteOffset"]) items.push(`[${key}]: ${walk.child(array[key])}`);
  return [...items, `[buffer]: ArrayBuffer { byteLength: ${walk.child(array.buffer.byteLength)} }`];
}

/** @param {Walk} walk @param {ArrayBuffer} memory */
function memoryItems(walk, memory) {
  if (memory.detached) return [walk.stylize("(detached)", "special")];
  const bytes = new Uint8Array(memory);
  const digits = decode(bytes, 0, walk.maxArrayLength, HEX).replace(/..(?!$)/g, "$& ");
  const rest = bytes.length - walk.maxArrayLength;
  return [`${walk.stylize("[Uint8Contents]", "special")}: <${digits}${rest > 0 ? ` ... ${counted(rest, "more byte")}` : ""}>`];
}

/** @param {Function} fn @param {string} kind @param {Label} label */
function functionBase(fn, kind, label) {
  const name = Object.hasOwn(fn, "name") ? String(fn.name ?? "") : "";
  if (/^class\b(?!\s*\()/.test(Function.prototype.toString.call(fn))) {
    const parent = label.name === null ? "[null prototype]" : getPrototypeOf(fn).name;
    const odd = label.name !== null && label.name !== "Function" ? ` [${label.name}]` : "";
    return `[class ${name || "(anonymous)"}${odd}${tagOf(label)}${parent ? ` extends ${parent}` : ""}]`;
  }
  const odd = label.name !== null && label.name !== kind ? ` ${label.name}` : "";
  return `[${kind}${label.name === null ? " (null prototype)" : ""}${name ? `: ${name}` : " (anonymous)"}]${odd}${tagOf(label)}`;
}

/** @param {Walk} walk @param {object} box @param {"Number" | "String" | "Boolean" | "Symbol" | "BigInt"} kind @param {Label} label */
function boxedShape(walk, box, kind, label) {
  const value = Reflect.apply(globalThis[kind].prototype.valueOf, box, []);
  const unstyled = Object.assign(Object.create(walk), { stylize: String });
  const odd = label.name === kind ? "" : ` (${label.name ?? "null prototype"})`;
  const base = `[${kind}${odd}: ${showPrimitive(unstyled, value)}]${tagOf(label)}`;
  const keys = namedKeys(box, walk.showHidden);
  return { keys, base: keys.length ? base : walk.stylize(base, kind.toLowerCase()) };
}

/** A Web interface keeps its state behind enumerable getters, or is a list of pairs. @param {Walk} walk @param {any} object */
function interfaceItems(walk, object) {
  if (typeof object.entries === "function") {
    const entries = [...object.entries()];
    return firstItems(walk, entries, entries.length, ([key, value]) => `${walk.child(key)} => ${walk.child(value)}`);
  }
  const items = [];
  for (let prototype = getPrototypeOf(object); prototype; prototype = getPrototypeOf(prototype)) {
    if (!Object.hasOwn(prototype, Symbol.toStringTag)) continue;
    for (const key of Object.keys(prototype)) {
      if (!getOwnPropertyDescriptor(prototype, key)?.get || /^on[a-z]+$/.test(key)) continue;
      try {
        items.push(`${key}: ${walk.child(slot(prototype, key, object))}`);
      } catch {
        items.push(`${key}: ${walk.stylize("[Getter]", "special")}`);
      }
    }
  }
  return items;
}

/** @param {Walk} walk @param {any} object @param {string} kind the engine's @param {Label} label @returns {Shape | undefined} */
function listShape(walk, object, kind, label) {
  if (kind === "Array") {
    const usual = label.name === "Array" && !label.tag;
    const head = usual ? "" : titleOf(label, kind, `(${object.length})`);
    const keys = namedKeys(object, walk.showHidden);
    return { head, keys, items: () => arrayItems(walk, object), list: true, empty: !object.length };
  }
  if (!ArrayBuffer.isView(object) || kind === "DataView") return undefined;
  const length = slot(TypedArray.prototype, "length", object);
  const head = titleOf(label, kind, `(${length})`);
  const keys = namedKeys(object, walk.showHidden);
  return { head, keys, items: () => typedItems(walk, object, length), list: true, empty: !length && !walk.showHidden };
}

/** @param {Walk} walk @param {any} object @param {string} kind the engine's @param {Label} label @returns {Shape} */
export function shapeOf(walk, object, kind, label) {
  const list = listShape(walk, object, kind, label);
  if (list) return list;
  if (kind === "Number" || kind === "String" || kind === "Boolean" || kind === "Symbol" || kind === "BigInt") {
    return boxedShape(walk, object, kind, label);
  }
  const keys = ownKeys(object, walk.showHidden);
  const head = titleOf(label, kind);
  if (typeof object === "function") {
    const base = functionBase(object, kind.endsWith("Function") && !kind.startsWith("Promise") ? kind : "Function", label);
    return { keys, base: keys.length ? base : walk.stylize(base, "special") };
  }
  switch (kind) {
    case "Map":
    case "Set": {
      const { prototype } = kind === "Map" ? Map : Set;
      const size = slot(prototype, "size", object);
      /** @param {unknown[]} entry */
      const show = ([key, value]) => walk.child(key) + (kind === "Map" ? ` => ${walk.child(value)}` : "");
      const items = () => firstItems(walk, Reflect.apply(prototype.entries, object, []), size, show);
      return { head: titleOf(label, kind, `(${size})`), keys, items, empty: !size, unordered: true };
    }
    case "WeakMap":
    case "WeakSet":
      return { head, keys, items: () => [walk.stylize("<items unknown>", "special")] };
    case "Map Iterator":
    case "Set Iterator":
      return { head: `[${kind}]`, keys, items: () => [walk.stylize("<items unknown>", "special")] };
    case "WeakRef":
      return { head, keys, items: () => [walk.child(WeakRef.prototype.deref.call(object))] };
    case "Promise": {
      const [state, value] = promiseState(object);
      const mark = state === 1 ? "" : walk.stylize(state ? "<rejected>" : "<pending>", "special");
      return { head, keys, items: () => [`${mark} ${state ? walk.child(value) : ""}`.trim()] };
    }
    case "ArrayBuffer":
    case "SharedArrayBuffer":
      return { head, keys: ["byteLength", ...keys], items: () => memoryItems(walk, object) };
    case "DataView":
      return { head, keys: ["byteLength", "byteOffset", "buffer", ...keys] };
    case "Date":
    case "RegExp": {
      const text = kind === "RegExp" ? String(new RegExp(object)) : (new Date(object).toJSON() ?? "Invalid Date");
      const base = head === kind ? text : `${head} ${text}`;
      return { keys, base: keys.length ? base : walk.stylize(base, kind.toLowerCase()), whole: kind === "RegExp" };
    }
    case "Arguments":
      return { head: "[Arguments]", keys };
    case "Platform":
      return { head, keys, items: () => interfaceItems(walk, object) };
  }
  if (kind === "Error" || object instanceof Error) return describeError(walk, object, titleOf(label, "Error"), keys);
  if (isModuleNamespaceObject(object)) return { head: titleOf(label, "Module"), keys };
  return { head: head === "Object" ? "" : head, keys };
}
