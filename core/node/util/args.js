// util.parseArgs(): a command line's options and positional arguments.
import {
  coded, ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, validateArray, validateBoolean, validateObject, validateString,
} from "../errors.js";
import { getProcess } from "./functions.js";

/** @typedef {{ type: "string" | "boolean", short?: string, multiple?: boolean, default?: any }} Option */
/** @typedef {Map<string, Option>} Options */

/** @param {string} code @param {string} message */
const misuse = (code, message) => coded(TypeError, `ERR_PARSE_ARGS_${code}`, message);

/** @param {Option} option @param {string} name */
function checkOption(option, name) {
  const path = `options.${name}`;
  validateObject(option, path);
  const { type, short, multiple } = option;
  if (type !== "string" && type !== "boolean") throw ERR_INVALID_ARG_TYPE(`${path}.type`, "('string|boolean')", type);
  if (short !== undefined) validateString(short, `${path}.short`);
  if (short !== undefined && short.length !== 1) throw ERR_INVALID_ARG_VALUE(`${path}.short`, short, "must be a single character");
  if (multiple !== undefined) validateBoolean(multiple, `${path}.multiple`);
  if (option.default === undefined) return;
  if (multiple) validateArray(option.default, `${path}.default`);
  for (const [i, value] of multiple ? option.default.entries() : [[0, option.default]]) {
    if (typeof value !== type) throw ERR_INVALID_ARG_TYPE(`${path}.default${multiple ? `[${i}]` : ""}`, type, value);
  }
}

/** @param {string[]} args @param {Options} options */
function tokenize(args, options) {
  /** @type {any[]} */
  const tokens = [];
  let ended = false;
  for (let at = 0; at < args.length; at++) {
    const [index, arg] = [at, args[at]];
    /** @param {string} name @param {string} rawName @param {string} [inline] */
    const addOption = (name, rawName, inline) => {
      const wanted = options.get(name)?.type === "string";
      const value = inline ?? (wanted && at + 1 < args.length ? args[++at] : undefined);
      tokens.push({ kind: "option", name, rawName, index, value, inlineValue: value === undefined ? undefined : inline !== undefined });
    };
    if (ended || arg.length < 2 || arg[0] !== "-") {
      tokens.push({ kind: "positional", index, value: arg });
    } else if (arg === "--") {
      ended = true;
      tokens.push({ kind: "option-terminator", index });
    } else if (arg[1] === "-") {
      const equals = arg.includes("=", 3) ? arg.indexOf("=") : arg.length;
      addOption(arg.slice(2, equals), arg.slice(0, equals), equals < arg.length ? arg.slice(equals + 1) : undefined);
    } else {
      for (let i = 1; i < arg.length; i++) {
        const name = [...options].find(([, option]) => option.short === arg[i])?.[0] ?? arg[i];
        const inline = options.get(name)?.type === "string" ? arg.slice(i + 1) || undefined : undefined;
        addOption(name, `-${arg[i]}`, inline);
        if (inline) break;
      }
    }
  }
  return tokens;
}

/** @param {any} token @param {Option | undefined} option @param {boolean} allowPositionals */
function checkUse({ name, rawName, value, inlineValue }, option, allowPositionals) {
  if (!option) {
    const hint = ". To specify a positional argument starting with a '-', place it at the end of the command after '--', " +
      `as in '-- ${JSON.stringify(rawName)}`;
    throw misuse("UNKNOWN_OPTION", `Unknown option '${rawName}'${allowPositionals ? hint : ""}`);
  }
  const names = `${option.short ? `-${option.short}, ` : ""}--${name}`;
  if (option.type === "string" && value === undefined) throw misuse("INVALID_OPTION_VALUE", `Option '${names} <value>' argument missing`);
  if (option.type === "boolean" && value !== undefined) throw misuse("INVALID_OPTION_VALUE", `Option '${names}' does not take an argument`);
  if (inlineValue || !/^-./s.test(value ?? "")) return;
  const example = `'--${name}=-XYZ'${rawName.startsWith("--") ? "" : ` or '${rawName}-XYZ'`}`;
  throw misuse("INVALID_OPTION_VALUE", `Option '${rawName}' argument is ambiguous.\n` +
    `Did you forget to specify the option argument for '${rawName}'?\nTo specify an option argument starting with a dash use ${example}.`);
}

/** @param {Record<string, any>} [config] */
export function parseArgs(config = {}) {
  const { args = getProcess().argv.slice(2), strict = true, allowPositionals = !strict, allowNegative = false } = config;
  validateArray(args, "args");
  for (const [name, flag] of Object.entries({ strict, allowPositionals, allowNegative, tokens: config.tokens ?? false })) {
    validateBoolean(flag, name);
  }
  validateObject(config.options ?? {}, "options");
  /** @type {Options} */
  const options = new Map(Object.entries(config.options ?? {}));
  options.forEach(checkOption);

  const tokens = tokenize(args, options);
  const values = Object.create(null);
  const positionals = [];
  for (const token of tokens) {
    if (token.kind === "positional") {
      if (!allowPositionals) {
        throw misuse("UNEXPECTED_POSITIONAL", `Unexpected argument '${token.value}'. This command does not take positional arguments`);
      }
      positionals.push(token.value);
    }
    if (token.kind !== "option") continue;
    const negated = allowNegative && token.rawName.startsWith("--no-") && token.value === undefined &&
      (!strict || options.get(token.name.slice(3))?.type === "boolean");
    if (negated) token.name = token.name.slice(3);
    const option = options.get(token.name);
    if (strict) checkUse(token, option, allowPositionals);
    if (token.name === "__proto__") continue;
    if (option?.multiple) (values[token.name] ??= []).push(token.value ?? !negated);
    else values[token.name] = token.value ?? !negated;
  }
  for (const [name, option] of options) if (option.default !== undefined && name !== "__proto__") values[name] ??= option.default;
  return config.tokens ? { values, positionals, tokens } : { values, positionals };
}
