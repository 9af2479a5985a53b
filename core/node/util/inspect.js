// util.inspect(): the walk over a value, and its options.
//
// The console has a smaller inspector of its own, so that a function that only logs does not load this one.
import { kindOf } from "native:console";
import { isProxy, proxyParts } from "native:node-util";
import { colors, paint, styles } from "./colors.js";
import { layOut, widthOf } from "./inspect-layout.js";
import { defaultOptions, inspect } from "./inspect-options.js";
import { shapeOf, titleOf } from "./inspect-shapes.js";
import { showKey, showPrimitive } from "./inspect-text.js";

export { inspect };

const { getOwnPropertyDescriptor, getPrototypeOf } = Object;
const CUSTOM = Symbol.for("nodejs.util.inspect.custom");

/** Whether it is a class of the language's or the platform's. @param {any} constructor */
const isBuiltIn = (constructor) =>
  typeof constructor === "function" && Function.prototype.toString.call(constructor).includes("[native code]");

/** @param {object} object @param {unknown} constructor */
function isInstance(object, constructor) {
  try {
    return object instanceof /** @type {any} */ (constructor);
  } catch {
    return false;
  }
}

/** An object and its prototypes, up to any proxy. @param {object} object */
function* chain(object) {
  for (let each = object; each && !isProxy(each); each = getPrototypeOf(each)) yield each;
}

export class Walk {
  /** Of the object that is being shown; the value itself is at 0. */
  level = 0;
  /** Of the object that was opened last, which tells how deeply an object's items nest. */
  lastLevel = 0;
  indent = 0;
  /** @type {Set<object>} */
  path = new Set();
  /** The number of each object that something leads back to. @type {Map<object, number>} */
  cycles = new Map();

  /** @param {Record<string, any>} given */
  constructor(given) {
    const options = (this.options = { ...defaultOptions, ...given });
    this.showHidden = Boolean(options.showHidden);
    this.colors = Boolean(options.colors);
    this.numericSeparator = Boolean(options.numericSeparator);
    this.depth = options.depth ?? Infinity;
    this.maxArrayLength = Math.max(options.maxArrayLength ?? Infinity, 0);
    this.maxStringLength = Math.max(options.maxStringLength ?? Infinity, 0);
    this.breakLength = options.breakLength ?? Infinity;
    /** @type {number | boolean} */
    this.compact = options.compact;
    /** @type {(text: string, style: string) => string} */
    this.stylize = this.colors ? (text, style) => paint(text, colors[styles[style]]) : (given.stylize ?? ((text) => text));
  }

  /** @param {any} value @returns {string} */
  show(value) {
    if (!kindOf(value)) return showPrimitive(this, value);
    let target = value, wrappers = 0;
    for (; isProxy(target); wrappers++) {
      const parts = proxyParts(target);
      if (parts && this.options.showProxy) return this.#showProxy(parts);
      if (!parts) return this.#wrap(this.stylize("<Revoked Proxy>", "special"), wrappers);
      target = parts[0];
    }
    return this.#showCustom(target, value) ?? this.#wrap(this.#showObject(target), wrappers);
  }

  /** A value that is one level further in. @param {unknown} value */
  child(value, indent = 2) {
    this.level++;
    this.indent += indent;
    try {
      return this.show(value);
    } finally {
      this.level--;
      this.indent -= indent;
    }
  }

  /** A property's value. @param {object} object @param {PropertyDescriptor} descriptor @returns {string} */
  member(object, { value, get, set }, indent = 2) {
    if (!get) return set ? this.stylize("[Setter]", "special") : this.child(value, indent);
    const label = set ? "Getter/Setter" : "Getter";
    const { getters } = this.options;
    if (getters !== true && getters !== (set ? "set" : "get")) return this.stylize(`[${label}]`, "special");
    let shown;
    try {
      const result = get.call(object);
      if (typeof result === "object" && result) return `${this.stylize(`[${label}]`, "special")} ${this.child(result)}`;
      shown = this.child(result);
    } catch (error) {
      shown = `<Inspection threw (${/** @type {Error} */ (error)?.message})>`;
    }
    return `${this.stylize(`[${label}:`, "special")} ${shown}${this.stylize("]", "special")}`;
  }

  /** @param {string} text @param {number} count */
  #wrap(text, count) {
    return count ? this.stylize("Proxy(", "special").repeat(count) + text + this.stylize(")", "special").repeat(count) : text;
  }

  /** @param {object[]} parts */
  #showProxy(parts) {
    if (this.level > this.depth) return this.stylize("Proxy [Array]", "special");
    return layOut(this, parts.map((part) => this.child(part)), { base: "", open: "Proxy [", close: "]" }, this.level + 1);
  }

  /** @param {any} object @param {unknown} self which may be a proxy of it @returns {string | undefined} */
  #showCustom(object, self) {
    const custom = this.options.customInspect && object[CUSTOM];
    if (typeof custom !== "function" || custom === inspect) return undefined;
    if (getOwnPropertyDescriptor(object, "constructor")?.value?.prototype === object) return undefined;
    const depth = this.options.depth === null ? null : this.depth - this.level;
    const shown = custom.call(self, depth, { ...this.options, stylize: this.stylize }, inspect);
    if (shown === self) return undefined;
    return typeof shown === "string" ? shown.replaceAll("\n", `\n${" ".repeat(this.indent)}`) : this.show(shown);
  }

  /** @param {any} object @param {string} kind @returns {import("./inspect-shapes.js").Label} */
  #labelOf(object, kind) {
    const tag = object[Symbol.toStringTag];
    const listed = getOwnPropertyDescriptor(object, Symbol.toStringTag);
    const label = { name: null, tag: typeof tag === "string" && !(listed && (listed.enumerable || this.showHidden)) ? tag : "" };
    for (const each of chain(object)) {
      const constructor = getOwnPropertyDescriptor(each, "constructor")?.value;
      if (typeof constructor === "function" && constructor.name && isInstance(object, constructor)) {
        return { ...label, name: String(constructor.name) };
      }
    }
    const prototype = getPrototypeOf(object);
    if (!prototype) return label;
    if (prototype === Object.prototype) return { ...label, name: kind };
    const parent = this.level > this.depth ? "Complex prototype" : inspect(prototype, { customInspect: false, depth: -1 });
    return { ...label, name: `${kind} <${parent}>` };
  }

  /** @param {any} owner @param {string | symbol} key @param {object} object what a getter is called on @param {boolean} [list] */
  #showProperty(owner, key, object, list) {
    let descriptor;
    try {
      descriptor = getOwnPropertyDescriptor(owner, key) ?? { value: owner[key], enumerable: key !== "cause" && key !== "errors" };
    } catch {
      return `${showKey(this, key, true)}: ${this.stylize("<uninitialized>", "special")}`;
    }
    const hanging = this.compact === true && !list;
    const value = this.member(object, descriptor, hanging ? 3 : 2);
    const gap = hanging && widthOf(this, value) > this.breakLength ? `\n${" ".repeat(this.indent + 3)}` : " ";
    return `${showKey(this, key, descriptor.enumerable)}:${gap}${value}`;
  }

  /** What it inherits from users' own classes, other than methods. @param {object} object @returns {[object, string | symbol][]} */
  #inherited(object) {
    const seen = new Set(["constructor", ...(ArrayBuffer.isView(object) ? [] : Reflect.ownKeys(object))]);
    /** @type {[object, string | symbol][]} */
    const found = [];
    for (const prototype of [...chain(object)].slice(1, 4)) {
      if (isBuiltIn(getOwnPropertyDescriptor(prototype, "constructor")?.value)) break;
      for (const key of Reflect.ownKeys(prototype)) {
        if (!seen.has(key) && typeof getOwnPropertyDescriptor(prototype, key)?.value !== "function") found.push([prototype, key]);
        seen.add(key);
      }
    }
    return found;
  }

  /** @param {any} object @returns {string} */
  #showObject(object) {
    if (this.path.has(object)) {
      if (!this.cycles.has(object)) this.cycles.set(object, this.cycles.size + 1);
      return this.stylize(`[Circular *${this.cycles.get(object)}]`, "special");
    }
    const kind = kindOf(object);
    const label = this.#labelOf(object, kind);
    const shape = shapeOf(this, object, kind, label);
    const { base = "", head, keys, list } = shape;
    const inherited = this.showHidden && this.level <= this.depth ? this.#inherited(object) : [];
    const [open, close] = [(head ? `${head} ` : "") + (list ? "[" : "{"), list ? "]" : "}"];
    if (!keys.length && !inherited.length && (!shape.items || shape.empty)) return base || open + close;
    if (this.level > this.depth) {
      const title = titleOf(label, kind);
      return shape.whole ? base : this.stylize(label.name === null ? title : `[${title}]`, "special");
    }

    this.path.add(object);
    this.lastLevel = this.level;
    let items, properties;
    try {
      items = shape.items?.() ?? [];
      properties = keys.map((key) => this.#showProperty(object, key, object, list));
      for (const [owner, key] of inherited) {
        properties.push(paint(this.#showProperty(owner, key, object), this.colors ? colors.dim : undefined));
      }
    } catch (error) {
      if (!(error instanceof RangeError) || !error.message.includes("call stack")) throw error;
      return `[${titleOf(label, kind)}: Inspection interrupted prematurely. Maximum call stack size exceeded.]`;
    } finally {
      this.path.delete(object);
    }
    const { sorted } = this.options;
    if (sorted) (shape.unordered ? items : []).sort(sorted === true ? undefined : sorted);
    if (sorted) properties.sort(sorted === true ? undefined : sorted);
    if (!items.length && !properties.length) return base || open + close;

    const frame = { base, open, close, list: list && object };
    const number = this.cycles.get(object);
    if (number) {
      const mark = this.stylize(`<ref *${number}>`, "special");
      if (this.compact === true) frame.open = `${mark} ${open}`;
      else frame.base = base ? `${mark} ${base}` : mark;
    }
    return layOut(this, [...items, ...properties], frame, this.level);
  }
}
