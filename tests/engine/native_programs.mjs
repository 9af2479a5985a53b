// Seeded random programs for the compiler of functions, which native_world.mjs runs.
//
// Each expression is made for a kind of value, so that the compiler finds types to rely on, and most
// statements call nothing, so that what it has learned stays in use. The world then breaks the kinds.
// A name starts with its kind: int, double, string, object, array, typed array, function, key, or any value.
//
// Every program ends, as loops and calls use up `fuel`. Strings grow slowly, as a sum that is kept has
// only one operand that may be long.
import { seeded } from "../js/corpus.mjs";

const LITERALS = {
  i: ["0", "1", "1", "2", "3", "4", "7", "8", "31", "32", "255", "(-1)", "(-5)", "65536", "1000003", "1073741824", "2147483647", "(-2147483648)", "(1 << 31)"],
  d: ["0.5", "1.5", "(-2.25)", "0.1", "3", "(-0)", "NaN", "Infinity", "4294967295", "2147483648", "9007199254740991", "1e21", "(-1e300)"],
  s: ['""', '"a"', '"x"', '"7"', '"ab"', '"é☕"', '"number"', '"a string that is long enough to be sliced or joined"'],
  k: ['"x"', '"y"', '"w"', '"s"', "0", "1", '"0"'],
  v: ["null", "undefined", "true", "false", "0", '""', "1n"],
};
const KINDS = [..."iiiiddsoooatfv"];
const FIELDS = { i: ["x", "x", "y", "z"], d: ["d"], s: ["s"], o: ["o"], a: ["a"], f: ["m"], v: ["w", "v", "x", "o", "s"] };
const RELATIONS = ["<", "<=", ">", ">=", "===", "!==", "==", "!="];
const TYPES = ["number", "string", "object", "undefined", "function", "boolean", "symbol", "bigint"];
const PARAMETERS = ["i0", "i1", "d0", "s0", "o0", "o1", "a0", "t0", "f0", "k0", "v0"];

// The body of a function of `world`.
export function program(seed) {
  const random = seeded(seed);
  const any = (list) => list[random(list.length)];
  const pick = (...makers) => any(makers.filter(Boolean))();
  const some = (least, most, make) => Array.from({ length: least + random(most - least + 1) }, make);
  // Programs differ in what they dwell on, and in how often they confuse kinds themselves.
  const kinds = any([KINDS, KINDS, [..."iiiiiit"], [..."ddddit"], [..."ooooiv"], [..."sssiv"], [..."aaioit"], [..."vvvfo"]]);
  const confusion = any([25, 100, 1000, 1000]), deepest = any([2, 2, 3, 3, 4]), calm = random(2), isStrict = random(2);
  let names = 0;

  const fresh = (kind) => `${kind}_${names++}`;
  const ofKind = (list, kind) => list.filter((name) => name[0] === kind);
  const declare = (s, ...more) => ({ ...s, read: [...s.read, ...more], write: [...s.write, ...more] });
  const declareConstant = (s, name) => ({ ...s, read: [...s.read, name] });
  // A closure sees only some variables, so that the others stay uncaptured.
  function inner(s, more) {
    const read = s.read.filter((name) => name.endsWith("$") || !random(4));
    return { ...s, read, write: s.write.filter((name) => read.includes(name)), labels: [], pause: undefined, depth: s.depth + 1, ...more };
  }

  // The latest variables are the likeliest.
  const recent = (list) => list[Math.max(random(list.length), random(list.length), random(list.length))];
  const variable = (s, kind) => recent(ofKind(s.read, kind));
  const target = (s, kind) => recent(ofKind(s.write, kind));
  const leaf = (s, kind) => (LITERALS[kind] && !random(4) ? any(LITERALS[kind]) : variable(s, kind));
  const index = (s, d) => pick(() => `${value(s, "i", d)} & ${any([1, 3, 3, 7])}`, () => `${random(4)}`, () => `${value(s, "i", d)} % 3`, () => `(${value(s, "i", d)} & 6) / 2`);

  function place(s, kind, d) {
    const field = () => `${value(s, "o", d + 1)}.${any(FIELDS[kind])}`;
    return pick(
      () => target(s, kind),
      () => target(s, kind),
      FIELDS[kind] && field,
      FIELDS[kind] && field,
      "idv".includes(kind) && (() => `${value(s, "a", d + 1)}[${index(s, d + 1)}]`),
      "id".includes(kind) && (() => `${value(s, "t", d + 1)}[${index(s, d + 1)}]`),
      "iv".includes(kind) && !calm && (() => `${value(s, "o", d + 1)}[${leaf(s, "k")}]`),
      s.inClass && "ido".includes(kind) && (() => `${random(8) ? "this" : variable(s, "o")}.#${kind}`),
      s.hasArguments && kind === "i" && (() => `arguments[${random(3)}]`),
    );
  }

  function operands(s, wanted, d) {
    const list = wanted.map((kind) => value(s, kind, d + 1));
    if (!random(6)) list.length = random(list.length + 1);
    if (!random(6)) list.push(...some(1, any([2, 2, 2, 18]), () => leaf(s, any(kinds))));
    if (!random(16)) list.push(`...${value(s, "a", d + 1)}`);
    return list.join(", ");
  }

  function callHelper(s, kind, d) {
    const { use, parameters } = any(s.helpers.filter((each) => each.kind === kind));
    return parameters ? `${use}(${operands(s, parameters, d + 1)})` : use;
  }

  function call(s, kind, d) {
    const callees = s.functions.filter((each) => each.kind === kind || kind === "v");
    if (!callees.length || !random(5)) {
      const callee = pick(() => variable(s, "f"), () => `${value(s, "o", d + 1)}.m`, () => `${variable(s, "o")}.m?.`, () => "same", () => "poke", s.inClass && (() => "super.m"));
      return `(${callee}(${operands(s, [kind], d)}))`;
    }
    const { name, parameters } = any(callees), list = operands(s, parameters, d);
    return random(6) ? `${name}(${list})` : any([`${name}.call(${leaf(s, any([..."oov"]))}, ${list})`, `${name}.apply(null, [${list}])`, `${name}.bind(o$)(${list})`]);
  }

  function test(s, d) {
    const e = (kind) => value(s, kind, d + 1), kind = any(kinds);
    if (d > deepest) return leaf(s, kind);
    return pick(
      () => `(${e("i")} ${any(RELATIONS)} ${e("i")})`,
      () => `(${e("i")} & ${any([1, 2, 3])})`,
      () => `(${number(s, d + 1)} ${any(RELATIONS)} ${number(s, d + 1)})`,
      () => `(${e(kind)} ${any(RELATIONS)} ${e(kind)})`,
      () => `(${e("v")} ${any(RELATIONS.slice(4))} ${e(any(["v", kind]))})`,
      () => `(${e(kind)} ${any(RELATIONS.slice(4))} ${any(LITERALS[kind] ?? LITERALS.v)})`,
      () => `(${e(any(["v", kind]))} ${any(RELATIONS.slice(4))} ${any(["null", "undefined"])})`,
      () => `(typeof ${e(any(["v", kind]))} ${any(["===", "!=="])} "${any(TYPES)}")`,
      () => e(kind),
      () => `(!${test(s, d + 1)})`,
      () => `(${test(s, d + 1)} ${any(["&&", "||"])} ${test(s, d + 1)})`,
      () => pick(() => `(${leaf(s, "k")} in ${e("o")})`, () => `(${e("o")} instanceof ${any(["Base", "Derived", "Object"])})`, () => `Array.isArray(${e(any([..."av"]))})`,
        s.inClass && (() => `(#i in ${e("o")})`)),
    );
  }

  // An operand of arithmetic, which may be a sum of any two values, since it is not kept.
  function number(s, d, kind = any([..."iid"])) {
    if (d > deepest || random(3)) return value(s, kind, d);
    return `(${number(s, d + 1, kind)} + ${number(s, d + 1, kind)})`;
  }

  // Every operand waits in a register for the last.
  const chain = (s, kind, left) => (left ? `(${any([`${leaf(s, kind)} - ${leaf(s, kind)}`, `${place(s, kind, deepest)}`, `${leaf(s, kind)} >>> 0`, `${leaf(s, kind)} * ${leaf(s, kind)}`])}) ${any(["-", "-", "+ +", "*", kind === "i" ? "^" : "/"])} (${chain(s, kind, left - 1)})` : value(s, kind, deepest - 1));

  const makers = {
    i: (s, d, e, n = () => number(s, d + 1, "i")) => [
      () => `(${n()} ${any(["-", "-", "*", "%", "&", "|", "^", "<<", ">>", ">>>"])} ${n()})`,
      () => `(${n()} ${any(["-", "*", "%", "/", "&", "|", "<<", ">>", ">>>"])} ${any(LITERALS.i)})`,
      () => `(${number(s, d + 1)} ${any(["|", "|", ">>>", ">>"])} 0)`,
      () => `(${e("i")} + ${any([any(LITERALS.i), `(${n()} ${any(["&", ">>>", "-"])} ${n()})`])})`,
      () => `(${any(["-", "+", "~", "~~"])} ${n()})`,
      () => any([`(${place(s, "i", d)}${any(["++", "--"])})`, `(${any(["++", "--"])}${place(s, "i", d)})`]),
      () => `(${place(s, "i", d)} ${any(["-=", "^=", "*=", "+= +", ">>>=", "%="])} ${n()})`,
      () => (random(6) ? `${e(any([..."sat"]))}.length` : `${e("t")}.${any(["byteLength", "byteOffset", "buffer.byteLength"])}`),
      () => `${e(any([..."at"]))}[${any([index(s, d + 1), e("i")])}]`,
      () => `${e("s")}.charCodeAt(${any([index(s, d + 1), e("i")])})`,
      () => any([`Math.${any(["min", "max", "imul"])}(${n()}, ${n()})`, `Math.${any(["floor", "floor", "abs", "round", "clz32", "trunc"])}(${number(s, d + 1)})`]),
      () => `${e("a")}.push(${e(any([..."iidov"]))})`,
      () => `(+${test(s, d + 1)})`,
      d < 2 && (() => `(${chain(s, "i", 4 + random(4))})`),
      s.hasArguments && (() => "arguments.length"),
    ],
    d: (s, d, e, n = () => number(s, d + 1, any([..."ddi"]))) => [
      () => `(${n()} ${any(["-", "*", "/", "%"])} ${n()})`,
      () => `(${n()} ${any(["-", "*", "/"])} ${any(LITERALS.d.slice(0, 5))})`,
      () => `(${e("d")} + ${n()} * ${n()})`,
      () => `(${any(["-", "+"])} ${n()})`,
      () => `(${place(s, "d", d)}${any(["++", "--", " *= 1.5", ` -= ${n()}`, ` += +${n()}`, ` /= ${n()}`])})`,
      () => any([`Math.${any(["sqrt", "abs", "floor", "ceil", "sin", "fround", "sign"])}(${n()})`, `Math.${any(["min", "max"])}(${n()}, ${n()})`, `(${n()} ** 2)`]),
      () => e("i"),
      d < 2 && (() => `(${chain(s, "d", 4 + random(4))})`),
    ],
    s: (s, d, e, short = () => any([any(LITERALS.s), `(${e("i")} | 0)`, `(${e("d")} * 1)`, "k$", `${e("s")}[0]`])) => [
      () => `(${e("s")} + ${short()})`,
      () => `(${short()} + ${e("s")})`,
      () => `(${place(s, "s", d)} += ${short()})`,
      () => `\`<\${${e(any([..."siv"]))}}|\${${short()}}>\``,
      () => `${e("s")}.${any(["slice(1)", "slice(0, 40)", "toUpperCase()", `charAt(${e("i")})`, "trim()"])}`,
      () => `(typeof ${e("v")})`,
      () => `(${e("s")}[${index(s, d + 1)}] ?? "")`,
    ],
    o: (s, d, e) => [
      () => `({ x: ${e("i")}, y: ${leaf(s, "i")}, d: ${leaf(s, "d")}, s: ${leaf(s, "s")}, o: ${leaf(s, "o")}, a: ${leaf(s, "a")}, m: same })`,
      () => `new ${any(["Base", "Derived", "Plain", ...s.classes, ...s.classes])}(${operands(s, [..."io"], d)})`,
      () => variable(s, "o"),
      () => variable(s, "o"),
      !calm && (() => any([`Object.create(${e("o")})`, `({ ...${e("o")}, ${any(["w", "x", "[k$]", "0", "__proto__"])}: ${e("o")} })`])),
      s.inClass && (() => "this"),
    ],
    a: (s, d, e) => [
      () => `[${some(3, 5, () => value(s, any([..."iiidv"]), d + 2))}]`,
      () => variable(s, "a"),
      () => variable(s, "a"),
      () => `${e("a")}.slice(${random(2)}, 6)`,
      !calm && !s.isSmall && (() => `${e("a")}.${any(["map", "filter"])}(${e("f")})`),
    ],
    t: (s) => [() => variable(s, "t")],
    k: (s) => [() => leaf(s, "k")],
    f: (s, d) => [
      () => variable(s, "f"),
      (name = fresh("i")) => `((${name}) => --fuel < 0 ? 0 : ${value(declare(inner(s), name), "i", d + 1)})`,
    ],
    v: (s, d, e) => [
      () => e(any(KINDS)),
      () => e(any(kinds)),
      () => test(s, d),
      () => `(${e("v")})?.${any(["x", "length", "w", "o?.x", "[k$]", "[0]"])}`,
      () => `${e(any([..."oast"]))}[${e(any([..."kid"]))}]`,
      () => pick(() => `(delete ${e("o")}.${any(["x", "w", "z"])})`, () => `${e("a")}.pop()`, () => `(void ${e("i")})`, () => "typeof missing", s.hasThis && (() => any(["new.target", "typeof this"]))),
    ],
  };

  function value(s, kind, d = 0) {
    if (!random(confusion)) return `(0, ${value(s, any(KINDS), d)})`;
    if (d > deepest || !random(5)) return leaf(s, kind);
    const e = (other) => value(s, other, d + 1);
    if (!random(s.isSmall ? 5 : 3) && s.helpers.some((each) => each.kind === kind)) return callHelper(s, kind, d);
    if (random(5) < 3) return pick(...makers[kind](s, d, e));
    return pick(
      () => place(s, kind, d),
      () => place(s, kind, d),
      () => place(s, kind, d),
      () => `(${place(s, kind, d)} ${any(["=", "=", "=", "=", "&&=", "||=", "??="])} ${e(kind)})`,
      () => `(${test(s, d + 1)} ? ${e(kind)} : ${e(kind)})`,
      () => any([`(${e(kind)} ${any(["&&", "||", "??"])} ${e(kind)})`, `(${e(any(kinds))}, ${e(kind)})`]),
      // What was read first loses its last reference before it is used.
      (where = place(s, kind, deepest)) => `${any(["same", "first"])}(${where}, ${where} = ${e(kind)}, ${e(any([..."os"]))})`,
      !s.isSmall && (!calm || !random(4)) && (() => call(s, kind, d)),
      s.pause && (() => `(${s.pause} ${e(kind)})`),
    );
  }

  const report = (s, most) => `log(${some(1, most, () => recent(s.read))});`;

  function statements(s, most) {
    const lines = [];
    for (let left = 1 + random(most); left--; ) {
      const [line, next = s] = [statement(s)].flat();
      lines.push(line);
      s = next;
    }
    return [lines.join("\n"), s];
  }

  function block(s, most = 3) {
    const [text, after] = statements({ ...s, depth: s.depth + 1 }, most);
    return `{\n${text}\n${random(3) ? "" : `${report(after, 3)}\n`}}`;
  }

  function loop(s) {
    const [i, v, k, label] = [..."ivkl"].map(fresh), turns = any([2, 3, 3, 5]);
    const body = (name) => block({ ...(name ? declareConstant(s, name) : s), labels: [...s.labels, label] }, 4).replace("{", "{ if (--fuel < 0) break;");
    const source = () => pick(() => value(s, "a", 2), () => value(s, "a", 2), () => leaf(s, "t"), () => `counter(${leaf(s, "i")})`,
      s.generators.length && (() => `${any(s.generators)}(${operands(s, [..."io"], 2)})`));
    return `${label}: ${pick(
      () => `for (let ${i} = 0; ${i} < ${turns}; ${i}++) ${body(i)}`,
      () => `for (let ${i} = 0; ${i} < ${leaf(s, any([..."ats"]))}.length && ${i} < 6; ${i}++) ${body(i)}`,
      () => `for (var ${i} = ${turns}; ${i}--; ) ${body(i)}`,
      () => `for (let ${i} = 0.5; ${i} < ${turns}; ${i} += 0.75) ${body(i)}`,
      () => `for (const ${i} of ${source()}) ${body(i)}`,
      () => any([`for (const ${k} in ${value(s, "o", 2)}) ${body(k)}`, `for (const ${v} of ${leaf(s, "s")}.slice(0, 3)) ${body(v)}`]),
      () => (random(2) ? `while (${test(s, 1)} && fuel % 4) ${body()}` : `do ${body()} while (${test(s, 1)} && fuel % 4);`),
      s.pause === "await" && (() => `for await (const ${i} of ${any([source(), `later(${leaf(s, "i")})`])}) ${body(i)}`),
    )}`;
  }

  function cases(s) {
    const kind = any([..."iisv"]), tests = kind === "v" ? Object.values(LITERALS).flat() : kind === "i" ? [..."0123456", "-1", "255"] : LITERALS.s;
    const arm = () => `${any(["", `${effect(s)};`, `${effect(s)};`])} ${any(["", "break;", "break;"])}`;
    const arms = some(1, 10, () => `case ${random(20) ? any(tests) : leaf(s, kind)}: ${arm()}`);
    if (random(4)) arms.splice(random(arms.length + 1), 0, `default: ${block(s, 2)}`);
    return `switch (${kind === "i" && random(3) ? index(s, 1) : value(s, kind, 2)}) {\n${arms.join("\n")}\n}`;
  }

  // A loop whose variables are mostly doubles from start to end, and so stay in registers.
  function kernel(outer) {
    const own = some(2, any([3, 5, 11]), () => fresh("d")), i = fresh("i"), s = declareConstant(declare(outer, ...own), i);
    const term = (d) => (d > 1 + random(2) ? any([...own, ...own, "0.75", i, variable(outer, "d")]) : pick(
      () => `(${term(d + 1)} ${any(["-", "*", "/", "+ +"])} ${term(d + 1)})`,
      () => `(${term(d + 1)} ${any(["-", "*", "/", "+ +"])} ${term(d + 1)})`,
      () => `(${any(own)}${any(["++", ` *= ${term(d + 1)}`, ` = ${term(d + 1)}`])})`,
      () => pick(() => `(${term(3)} < ${term(3)} ? ${term(d + 1)} : ${term(3)})`, () => `Math.sqrt(${term(d + 1)})`, () => `${variable(s, "t")}[${i}]`, () => value(s, "d", deepest)),
    ));
    const step = () => `${any(own)} = ${random(8) ? term(0) : any([i, leaf(s, "v"), any(own)])};`;
    const line = () => pick(step, step, step, () => `if (${term(2)} > ${term(3)}) ${any([step(), "continue;", "break;"])}`,
      () => pick(() => `${place(s, "d", deepest)} = ${term(1)};`, () => `for (let j = 0; j < 2; j++) ${step()}`, () => `try { ${step()} ${effect(s)}; } catch { ${step()} }`));
    return `{\nlet ${own.map((name) => `${name} = ${any(["1", "0.5", `${leaf(outer, "d")} * 1.5`])}`)};\nfor (let ${i} = 0; ${i} < 4 && fuel-- > 0; ${i}++) {\n${some(2, 9, line).join("\n")}\n}\nlog(${own});\n}`;
  }

  function effect(s, kind = any(kinds)) {
    return `${place(s, kind, 1)} = ${value(s, kind)}`;
  }

  // Changes what native code may have learned about an object, between two uses of it.
  function upset(s) {
    const [o, other, field] = [variable(s, "o"), variable(s, "o"), any([..."xyzwv"])];
    return pick(
      () => `${o}.${field} = ${other}.x; ${other}.${any([..."wvu"])} = ${o}.y`,
      () => `delete ${o}.${field}`,
      s.helpers.length && (() => `if (!(fuel & 3)) ${any(s.helpers).renew}`),
      () => `Reflect.setPrototypeOf(${o}, ${other})`,
      () => `${target(s, "o")} = Object.create(${o}); ${o}.x; ${variable(s, "o")}[k$]; ${o}.${field} = 1`,
      () => `${any(["Object.freeze", "Object.preventExtensions", "accessor"])}(${any([o, variable(s, "a")])})`,
      () => `${variable(s, "a")}.length = ${random(5)}`,
      () => `shrink(${variable(s, "t")})`,
      () => `hook(() => { ${effect(inner(s))}; ${effect(inner(s))}; })`,
      () => `hook(() => { ${target(s, "o")} = new Plain(1); ${target(s, "s")} += 1; ${target(s, "i")} = 0.5; })`,
      () => `if (!(fuel & 7)) ${any(["collect()", "log(new Error())"])}`,
    );
  }

  function statement(s) {
    const kind = any(kinds), name = fresh(kind), [i, v] = [fresh("i"), fresh("v")];
    if (s.depth < 3 && !random(3)) {
      return pick(
        () => `if (${test(s, 0)}) ${block(s)}${random(2) ? "" : ` else ${block(s)}`}`,
        () => `if (${test(s, 0)}) ${block(s)}`,
        () => loop(s),
        () => loop(s),
        () => loop(s),
        () => `try ${block(s)} ${any([`catch (error) { log(error); }`, `catch ${block(s, 1)}`, `finally ${block(s, 2)}`, `catch (error) { log(error); } finally ${block(s, 2)}`])}`,
        () => cases(s),
        kinds.includes("d") && (() => kernel(s)),
        kinds[0] === "d" && (() => kernel(s)),
        !calm && (() => definition(inner(s), s)),
      );
    }
    const leave = () => any([`return ${value(s, s.result, 2)}`, `throw ${leaf(s, "v")}`, ...s.labels.flatMap((l) => [`break ${l}`, `continue ${l}`, `continue ${l}`])]);
    return pick(
      () => `${effect(s)};`,
      () => `${target(s, kind)} = ${value(s, kind)};`,
      () => `${target(s, kind)} = ${value(s, kind)};`,
      () => `${value(s, kind)};`,
      () => [`${any(["let", "let", "var"])} ${name} = ${value(s, kind)};`, declare(s, name)],
      () => [`const ${name} = ${value(s, kind)};`, declareConstant(s, name)],
      () => `if (${test(s, 1)} && ${test(s, 1)}) ${leave()};`,
      () => `log(${value(s, kind)});`,
      () => pick(
        () => `${upset(s)};`,
        () => `${upset(s)};`,
        () => [`let [${i} = 1, ${any(["", ", ", "..."])}${v}] = ${value(s, "a", 2)};`, declare(s, i, v)],
        () => [`let { x: ${i}, ${any([`w: ${v} = 2`, `[k$]: ${v}`, `0: ${v}`, `...${v}`])} } = ${value(s, "o", 2)};`, declare(s, i, v)],
        () => `[${place(s, kind, 2)}, ${place(s, kind, 2)}] = [${value(s, kind, 2)}, ${value(s, kind, 2)}];`,
        () => [`if (${leaf(s, "i")} === 7) ${any([name, `${name} = 1`, `(() => ${name})()`, `(() => ${name} = 1)()`])}; let ${name} = ${leaf(s, kind)};`, declare(s, name)],
        s.pause === "yield" && (() => `yield* ${any([leaf(s, "a"), "counter(2)"])};`),
      ),
    );
  }

  // More variables than have registers, or than the compiler keeps facts about.
  function body(s, most) {
    const locals = some(1, any([3, 3, 6, 6, 14, random(3) ? 6 : 130]), () => fresh(any(kinds)));
    const head = `${any(["let", "var"])} ${locals.map((name) => `${name} = ${leaf(s, name[0])}`).join(", ")};`;
    const [helping, own] = helpers(declare(s, ...locals), random(4) ? 0 : 3);
    const guarded = () => `try ${block({ ...own, depth: own.depth - 1 }, 4)} catch (error) { log(error); }`;
    const parts = some(most / 2, most, () => (random(3) ? guarded() : statements(own, 3)[0])).join("\n");
    // Its own helpers are inlined only until it is called again, and makes others.
    return `{\n${head}\n${helping ? `${helping}\nfor (let turn = 0; turn < 8 && fuel-- > 0; turn++) {\n${parts}\n}` : parts}\nlog(${own.write.filter((name) => !name.endsWith("$")).slice(-14)});\nreturn ${value(own, s.result, 1)};\n}`;
  }

  // A function, method or getter that is small enough to be inlined. It needs no fuel, as it calls only earlier ones.
  function helper(outer) {
    const name = fresh("h"), kind = any(kinds), form = any(["arrow", "arrow", "function", "method", "getter"]);
    const parameters = form === "getter" ? undefined : some(0, 3, () => any([kind, any(kinds)])), own = (parameters ?? []).map(fresh);
    let s = own.reduce(declareConstant, inner(outer, { isSmall: true, inClass: false, hasThis: false, hasArguments: false, classes: [] }));
    const e = (wanted = kind) => value(s, wanted, deepest - random(2)), lines = [];
    const local = (local, text) => ((s = declare(s, local)), `let ${local} = ${text};`);
    if (form === "method" || form === "getter") lines.push(local(fresh("o"), "this"));
    for (let left = random(4); left--; ) {
      lines.push(pick(
        (other = any(kinds)) => local(fresh(other), e(other)),
        () => local(fresh(kind), e()),
        () => `if (${test(s, deepest)}) return ${e()};`,
        () => `if (${test(s, deepest)}) ${target(s, kind)} = ${e()};`,
        () => `switch (${leaf(s, "i")}) { case 0: case 1: return ${e()}; case 2: case 3: case 5: break; default: ${target(s, kind)} = ${e()}; }`,
      ));
    }
    // Nothing can fail after a store, so it comes last.
    if (random(2)) {
      const [result, stored] = [fresh(kind), any(kinds)];
      lines.push(local(result, e()), any([`${place(s, stored, deepest)} = ${e(stored)};`, `${target(s, stored)} = ${leaf(s, stored)};`, `if (${leaf(s, "i")} === 7) ${name} = ${name}_other;`]), `return ${result};`);
    } else {
      lines.push(`return ${e()};`);
    }
    const text = `(${own.join(", ")}) ${form === "arrow" ? "=> " : ""}{\n${lines.join("\n")}\n}`;
    const made = { arrow: text, function: `function ${text}`, method: `Object.assign(new Plain(), { run${text} })`, getter: `Object.create(Object.setPrototypeOf({ get run${text} }, new Plain()))` }[form];
    const use = form === "method" || form === "getter" ? `${name}.run` : name;
    return [
      `const ${name}_make = () => ${made}; let ${name} = ${name}_make(), ${name}_other = ${use === name ? "same" : "{ run: same }"};`,
      { ...outer, helpers: [...outer.helpers, { use, kind, parameters, renew: `${name} = ${name}_make()` }] },
    ];
  }

  function helpers(s, count) {
    const texts = some(count, count, (text) => (([text, s] = helper(s)), text));
    return [texts.join("\n"), s];
  }

  function definition(s, outer = s) {
    const name = fresh("g"), result = any(kinds), parameters = some(0, 4, () => any(kinds));
    const plain = { inClass: false, hasThis: true, hasArguments: !random(3) };
    function rest(wanted, more, start = "") {
      const own = wanted.map(fresh), extra = fresh("a"), hasRest = !random(8);
      const head = [...own.map((each) => (random(8) ? each : `${each} = ${leaf(s, each[0])}`)), ...(hasRest ? [`...${extra}`] : [])];
      const scope = declare({ ...s, result, depth: s.depth + 1, ...more }, ...own, ...(hasRest ? [extra] : []));
      const text = random(3) ? body(scope, 2) : `{\nreturn ${value(scope, scope.result, 1)};\n}`;
      return `(${head.join(", ")}) ${more.arrow ?? ""}${text.replace("{", `{ ${start}if (--fuel < 0) return ${leaf(scope, scope.result)};`)}`;
    }
    const functions = [...s.functions, { name, kind: result, parameters }], callable = { ...outer, functions };
    const member = { ...plain, inClass: true };
    return pick(
      () => [`function ${name}${rest(parameters, { ...plain, arrow: "", functions })}`, callable],
      () => [`const ${name} = function ${name}${rest(parameters, { ...plain, arrow: "", functions })};`, callable],
      () => [`const ${name} = ${rest(parameters, { arrow: "=> " })};`, callable],
      () => [`function* ${name}${rest([..."io"], { ...plain, arrow: "", pause: "yield" })}`, { ...outer, generators: [...s.generators, name] }],
      () => [`class ${name} extends ${any(["Base", "Derived", ...s.classes])} {
#i = 1; #d = 0.5; #o = o$; ${any(["", "z = 2;", "w = this.#i;"])}
${random(2) ? "" : `constructor${rest([..."io"], { ...member, arrow: "", result: "o" }, any(["super(1); ", "super(1); ", "(() => super(1))(); "])).replace(/return [^\n]*;\n}$/, "}")}`}
m${rest(["i"], { ...member, arrow: "", result: "i" })}
get ${any([..."yz"])}() { return --fuel < 0 ? 0 : ${value({ ...s, ...member }, "i", 2)}; }
set ${any([..."yzw"])}(v) { this.#i = v; }
}`, { ...outer, classes: [...s.classes, name] }],
    );
  }

  // The variables that end in $ are there for every function: captured, but for two that are global.
  const shared = [..."idsoatfkv"].map((kind) => `${kind}$`).concat("iGlobal$", "oGlobal$");
  let [helping, s] = helpers({ read: shared, write: shared, helpers: [], functions: [], generators: [], classes: [], labels: [], depth: 0 }, any([0, 3, 6, 9]));
  const definitions = some(0, 3, () => {
    const [text, next] = definition(s);
    s = next;
    return text;
  });
  const pause = any([undefined, undefined, undefined, undefined, "await", "yield"]);
  const main = declare({ ...s, pause, result: "v", hasThis: true, hasArguments: !random(6) }, ...PARAMETERS);
  // Native code returns from a finally block by itself only to so many places.
  const ways = `for (const way of [i0, 69]) try { ${Array.from({ length: 70 }, (_, i) => `if (way === ${i}) continue;`).join(" ")} } finally { d0 *= 1.5; }`;
  return `${isStrict ? '"use strict";' : ""}
const { log, same, first, poke, hook, accessor, shrink, collect, counter, later, Base, Derived, Plain } = world;
let fuel, ${shared.slice(0, -2).join(", ")};
${helping}
${definitions.join("\n")}
${{ await: "async function", yield: any(["function*", "function*", "async function*"]) }[pause] ?? "function"} main(${PARAMETERS.join(", ")}) ${body(main, 6).replace("{", seed % 10 ? "{" : `{ ${ways}`)}
return { main, reset(...all) { fuel = 40; [${shared.join(", ")}] = all; }, state: () => [${shared.join(", ")}] };`;
}

// A module that prints what each program does, after `warmUp` calls that it does not print.
export const programsModule = (sources, warmUp) => `import { exercise } from ${JSON.stringify(new URL("native_world.mjs", import.meta.url).pathname)};
// By default a runtime watches no function until it has done about so much.
for (let i = 0; i < 420_000; i++);
for (const [seed, source] of ${JSON.stringify(sources)}) console.log(await exercise(source, seed, ${warmUp}));`;
