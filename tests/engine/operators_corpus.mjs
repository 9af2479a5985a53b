// Every way in which the assembler may fuse or rewrite an operator gives the plain operator's result.
const show = (v) => (Object.is(v, -0) ? "-0" : typeof v === "object" && v ? "object" : `${typeof v} ${String(v)}`);
const calls = [];
const noisy = (name, value) => ({ valueOf: () => (calls.push(name), value) });
const long = "x".repeat(300);
const VALUES = [0, -0, 1, -1, 7, 0.5, 2 ** 31 - 1, -(2 ** 31), 2 ** 32 + 7, 2 ** 70, NaN, "", "7", "u", long + long, 7n, true,
  null, undefined, noisy("a", 7), noisy("b", "7"), Symbol.iterator];
const CONSTANTS = ["0", "7", "-1", "33", "70000", "2147483647", '"7"', '"u"', '""', "null", "undefined", "void 0", "!0"];
const TESTS = ["<", "<=", ">", ">=", "==", "!=", "===", "!=="];
const ARITHMETIC = ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", ">>>"];

function outcome(f, ...values) {
  calls.length = 0;
  try {
    return show(f(...values)).slice(0, 24) + calls.join("");
  } catch (error) {
    return error.name + calls.join("");
  }
}

function digest(texts) {
  let hash = 0;
  for (const text of texts) for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) | 0;
  return hash;
}

const compile = (body) => new Function("a", "b", "id", `"use strict"; ${body}`);
const id = (value) => value;
const overOne = (body, f = compile(body)) => `${body}: ${digest(VALUES.map((a) => outcome(f, a, 1, id)))}`;
const overTwo = (body, f = compile(body)) =>
  `${body}: ${digest(VALUES.flatMap((a) => VALUES.map((b) => outcome(f, a, b, id))))}`;
const uses = (test) => [`return ${test}`, `if (${test}) return 1; return 2`, `if (!(${test})) return 1; return 2`];

export default {
  *"operators on two variables"() {
    for (const [left, right] of [["a", "b"], ["id(a)", "b"], ["a", "id(b)"]]) {
      for (const op of TESTS) for (const body of uses(`${left} ${op} ${right}`).slice(+(left === "a"))) yield overTwo(body);
    }
    for (const op of ARITHMETIC) yield overTwo(`return a ${op} b`);
    yield overTwo("a += b; return a");
    yield overTwo("try { a += id(b); } catch {} return a");
  },

  *"operators with a constant, on either side"() {
    for (const constant of CONSTANTS) {
      for (const operand of ["a", "id(a)"]) {
        for (const op of TESTS) {
          yield overOne(`if (${operand} ${op} ${constant}) return 1; return ${constant} ${op} ${operand}`);
          yield overOne(`if (!(${constant} ${op} ${operand})) return 1; return 2`);
        }
      }
      for (const op of ARITHMETIC) yield overOne(`return [a ${op} ${constant}, ${constant} ${op} a].map(String).join()`);
      yield overOne(`switch (a) { case 1: return 1; case ${constant}: return 2; } return 3`);
    }
  },

  *"typeof, steps and negation"() {
    for (const name of ["undefined", "object", "function", "string", "number", "boolean", "symbol", "bigint", "u", "no"]) {
      for (const op of TESTS) yield overOne(`if (typeof a ${op} "${name}") return 1; return "${name}" ${op} typeof id(a)`);
    }
    for (const step of ["a++", "a--", "++a", "--a", "-a", "+a", "~a", "!a", "b = a++"]) {
      for (const body of [`${step}; return a`, `return ${step}`, `const o = { a }; ${step.replace("a", "o.a")}; return o.a`]) {
        yield overOne(body);
      }
    }
  },

  *"short circuits, as values, tests and statements"() {
    const operators = ["&&", "||", "??"];
    const operand = (i) => `(b.push(${i}), a[${i}])`;
    const inputs = [0, 1, null].flatMap((x) => [0, 1, null].flatMap((y) => [0, 1].map((z) => [x, y, z])));
    for (const first of operators) {
      for (const second of operators) {
        for (const not of ["", "!"]) {
          for (const test of [`${not}(${operand(0)} ${first} ${operand(1)}) ${second} ${operand(2)}`,
            `${operand(0)} ${first} ${not}(${operand(1)} ${second} ${operand(2)})`,
            `(${operand(0)} ? ${not}${operand(1)} : (0 ${first} 1)) ${second} ${operand(2)}`]) {
            for (const body of [...uses(test), `${test};`, `let n = 0; while (${test}) if (++n > 1) break; return n`,
              `let n = 0; for (; ${test}; n++) { if (n < 1) continue; break; } return n`]) {
              const f = compile(body);
              yield `${body}: ${inputs.map((input, _, __, log = []) => `${f(input, log)}${log.join("")}`)}`;
            }
          }
        }
      }
    }
  },

  *"a variable that may not be initialised is checked"() {
    for (const body of [
      "x; let x", "x = 1; let x", "let x = x", "typeof x; const x = 1", "let [x] = [x]", "let [x = y, y] = []", "let { x } = { x }",
      "for (const x of [x]);", "for (let x in x);", "class X extends X {}", "const f = () => x; f(); let x",
      "switch (a) { case 0: let x = 1; case 1: return x }", "switch (a) { case 0: let x = 1; break; default: x = 2 }",
      "for (let i = 0; i < 2; i++) { if (i) return x; let x = 1 }",
      "for (let i = 0; i < 2; i++) switch (i) { case 0: let x = 1; break; case 1: return x }",
      "for (let i = 0; i < 2; i++) { try { if (i) throw 0 } catch { return x } let x = 1 }",
      "for (let i = 0; i < 2; i++) { try { continue } finally { if (i) return x } let x = 1 }",
      "let r; for (let i = 0; i < 2; i++) { let x; r = x; x = 1 } return r",
      "for (let i = 0; i < 2; i++) { const f = () => x; if (i) f(); let x = 1 }",
      "return new (class extends Object { constructor() { if (a) super(); this.x = 1 } })().x",
      "return ((x = y, y = 1) => x)(a || undefined)",
    ]) {
      yield `${body}: ${[0, 1].map((a) => outcome(compile(body), a))}`;
    }
  },

  *"variables past the reach of a slot"() {
    const names = Array.from({ length: 300 }, (_, i) => `v${i}`);
    const steps = names.map((v, i) => `${v}++; ${v} += ${names[(i + 1) % 300]}; if (${v} < 400) ${v}--;`).join("");
    const numbers = names.map((_, i) => i);
    yield String(new Function(...names, `${steps} return [${names}]`)(...numbers));
    yield String(new Function(`let [${names}] = arguments; ${steps} return [${names}]`)(...numbers));
  },
};
