// Seeded random programs, for program_world.mjs to run. Each always ends.
import { seeded } from "../js/corpus.mjs";

const LITERALS = ["0", "1", "2", "-1", "3", "31", "255", "-0", "0.5", "2147483647", "-2147483648", "NaN", '""', '"a"', '"x"', '"7"', '"é☕"',
  "true", "false", "null", "undefined"];
const BINARY = ["-", "*", "/", "%", "&", "|", "^", "<<", ">>", ">>>", "<", "<=", ">", ">=", "==", "!=", "===", "!==", "&&", "||", "??"];
const TYPES = ["number", "string", "object", "undefined", "function", "boolean"];
const FIELDS = ["x", "y", "z"];

function generator(random) {
  const any = (list) => list[random(list.length)];
  const some = (most, make) => Array.from({ length: random(most + 1) }, make);
  let names = 0;

  // A scope: the variables that may be read and written, the functions, and what the statement may do.
  const fresh = () => `v${names++}`;
  const declare = (s, name, writable = true) => ({ ...s, read: [...s.read, name], write: writable ? [...s.write, name] : s.write });
  const inner = (s, more) => ({ ...s, labels: [], loop: false, pause: undefined, depth: s.depth + 1, ...more });

  const leaf = (s) => (random(3) ? any(s.read) : `(${any(LITERALS)})`);
  const object = (s) => (random(8) ? any(["o", "u"]) : any(s.read));
  const key = () => any(["k", "k", "n & 3", '"x"', "0", "1"]);
  const member = (s) => (random(2) ? `${object(s)}.${any(FIELDS)}` : `${object(s)}[${key()}]`);
  const list = (s, d) => any([() => "u", () => "u", () => `[${some(3, () => `small(${value(s, d)})`)}]`, () => '"a☕b"', () => "[1, 2, 3, 4]"])();
  const operands = (s, d) => some(3, () => (random(6) ? value(s, d) : `...${list(s, d)}`)).join(", ");

  function value(s, d = 0) {
    if (d > 2 || !random(4)) return leaf(s);
    const e = () => value(s, d + 1);
    return any([
      () => `(${e()} ${any(BINARY)} ${e()})`,
      () => `(${leaf(s)} ${any(BINARY)} ${leaf(s)})`,
      () => `(${e()} + ${any(["p", "n", "1", '"s"', `small(${e()})`])})`,
      () => `(${any(["p", "n", '"s"'])} + ${e()})`,
      () => `(${any(["-", "+", "~", "!", "typeof", "void"])} ${e()})`,
      () => `(typeof ${e()} ${any(["===", "!==", "=="])} "${any(TYPES)}")`,
      () => `(${e()} ${any(["===", "!==", "==", "!="])} ${any(["null", "undefined", "void 0", '"x"', "0"])})`,
      () => `(${e()} ? ${e()} : ${e()})`,
      () => `(${any(s.write)} ${any(["=", "-=", "*=", "|=", "&&=", "||=", "??="])} ${e()})`,
      () => `(${any(s.write)} += small(${e()}))`,
      () => any([`(${any(s.write)}++)`, `(--${any(s.write)})`]),
      () => member(s),
      () => member(s),
      () => `${any(s.read)}?.${any([...FIELDS, "length", "m?.(1)"])}`,
      () => `(${any(["o", "u"])}.${any(FIELDS)} ${any(["=", "=", "+=", "??="])} small(${e()}))`,
      () => `(${any(["o", "u"])}[n & 3] = small(${e()}))`,
      () => any([`(o.${any(FIELDS)}++)`, `(delete o.${any(FIELDS)})`, "(k in o)", "Object.hasOwn(u, k)", "(o instanceof Base)"]),
      () => `\`<\${small(${e()})}|\${n}>\``,
      () => `({ ${some(3, () => any([`${any(FIELDS)}: ${e()}`, `${any(FIELDS)}: ${e()}`, `[${key()}]: ${e()}`, `...${object(s)}`]))} })`,
      () => `[${some(3, () => `small(${e()})`)}]`,
      () => (s.functions.length ? `${any(s.functions)}${any(["(", "(", ".call(o, ", ".bind(u, 1)("])}${operands(s, d + 1)})` : e()),
      () => `new ${any(["Base", "Derived"])}(${e()})`,
      () => `o.m?.(${operands(s, d + 1)})`,
      () => `Math.${any(["max", "min", "floor", "abs", "imul", "round", "sign"])}(${e()}, ${leaf(s)})`,
      () => `String(small(${e()})).${any(["length", "charCodeAt(n)", "slice(n)", "at(-1)", 'indexOf("a")', "toUpperCase()", 'split("")', 'replace(/[a7]/g, "$&$&")'])}`,
      () => `[...${list(s, d + 1)}].${any(["pop()", "includes(p)", "indexOf(n)", "slice(1)", "concat(n)", 'join("-")', "shift()"])}`,
      () => {
        const name = fresh();
        return `[...${list(s, d + 1)}].${any(["map", "filter", "some", "find"])}((${name}) => small(${value(inner(declare(s, name)), d + 1)}))`;
      },
      () => `Object.${any(["keys", "keys", "entries"])}(${object(s)}).length`,
      () => (s.pause ? `(${s.pause} ${e()})` : `log(${e()})`),
    ])();
  }

  function block(s, most = 4) {
    const lines = [];
    for (let left = 1 + random(most); left--; ) {
      const [line, next = s] = statement(s);
      lines.push(line);
      s = next;
    }
    return `{\n${lines.join("\n")}\nlog(${any(s.read)});\n}`;
  }

  function loop(s) {
    const [name, label] = [fresh(), fresh()];
    const head = any([
      () => `for (let ${name} = 0; ${name} < 3; ${name}++)`,
      () => `for (var ${name} = n; ${name} >= 0; ${name}--)`,
      () => `for (let ${name} of ${list(s, 1)})`,
      () => `for (let ${name} in { ...${object(s)} })`,
      () => `for (let ${name} = 0; ${value(s, 1)}; )`,
    ])();
    return `${label}: ${head} { if (!tick()) break; ${block({ ...declare(s, name), depth: s.depth + 1, loop: true, labels: [...s.labels, label] })} }`;
  }

  function definition(s) {
    const [name, a, b] = [fresh(), fresh(), fresh()];
    const own = declare(declare(s, a), b), head = any([`${a}, ${b}`, `${a}, ${b} = ${leaf(s)}`, `${a}, ...${b}`, `{ x: ${a} } = o, ${b}`]);
    const body = (more, last = "") => `{ if (!tick()) return; ${block(inner(own, more))} return ${last || value(inner(own, more))}; }`;
    const text = any([
      () => `const ${name} = (${head}) => ${body()};`,
      () => `function ${name}(${head}) ${body({}, any(["", "arguments.length", "arguments[1]", "typeof this"]))}`,
      () => `const ${name} = (...all) => { const [first, second] = (function* (${head}) ${body({ pause: "yield" })})(...all); return first ?? second; };`,
      () => `const ${name} = (...all) => new (class extends Base { #own = n; m(${head}) ${body({}, "this.#own++")} })(1).m(...all);`,
    ])();
    return [text, { ...s, functions: [...s.functions, name] }];
  }

  // Gives its text, and the scope after it if that is another.
  function statement(s) {
    const deeper = { ...s, depth: s.depth + 1 }, name = fresh();
    const simple = [
      () => [`${value(s)};`],
      () => [`log(${value(s)});`],
      () => [`try { log(${value(s)}); } catch (error) { log(error); }`],
      () => [`${any(s.write)} = ${value(s)};`],
      () => [`${any(["let", "var"])} ${name} = ${value(s)};`, declare(s, name)],
      () => [`const ${name} = ${value(s)};`, declare(s, name, false)],
      () => [`let [${any(["", ", ", "..."])}${name}] = ${list(s, 1)};`, declare(s, name)],
      () => [`let { ${any([`x: ${name} = 1`, `[k]: ${name}`, `x: {} = 0, ...${name}`])} } = ${any(["o", "u"])};`, declare(s, name)],
      () => [`const ${name}f = () => ${name}; if (${value(s)} === 1) ${any([`${name}f()`, name, `${name} = 1`])}; let ${name} = ${leaf(s)};`, declare(s, name)],
      () => [`if (${value(s)}) ${any([`return ${leaf(s)}`, `throw ${leaf(s)}`, ...s.labels.flatMap((l) => [`break ${l}`, `continue ${l}`])])};`],
    ];
    const cases = (tests) => [...some(10, () => `case ${any(tests)}: log(${random(99)}); ${any(["", "break;", "break;"])}`), `default: ${block(deeper, 1)}`];
    const nested = [
      () => [`if (${value(s)}) ${block(deeper)} else ${block(deeper, 2)}`],
      () => [loop(s)],
      () => [loop(s)],
      () => [`try ${block(deeper)} catch (error) { log(error); } ${random(2) ? "" : `finally ${block(deeper, 2)}`}`],
      () => [`switch (${any(["p", "k", "n", value(s)])}) { ${cases(any([LITERALS, ["0", "1", "2", "3", "4", "5", "7", "-1"], ['"a"', '"x"', '"y"', '"z"', '"m"', '"7"', '""']])).join(" ")} }`],
      () => definition(s),
      () => definition(s),
    ];
    return any(s.depth < 3 && !random(3) ? nested : simple)();
  }

  return () => {
    const pause = random(4) ? undefined : "await";
    const s = { read: ["a", "b", "a", "b", "p", "n"], write: ["a", "b"], functions: [], labels: [], depth: 0, pause };
    const parts = Array.from({ length: 4 }, () => `try ${block(s, 6)} catch (error) { log(error); }`);
    return `${pause ? "async " : ""}function (world, p, n, o, u, k) {
const { log, tick, Base, Derived } = world;
let a = p, b = n;\n${parts.join("\n")}\nreturn [small(a), small(b)];\n}`;
  };
}

export const program = (seed) => generator(seeded(seed))();

// A module that prints what each program does. Half of them are in it, and so strict; the rest are evaluated, and sloppy.
export function programsModule(first, count, calls) {
  const seeds = Array.from({ length: count }, (_, i) => first + i);
  const source = (seed) => (seed % 2 ? program(seed) : `new Function("small", ${JSON.stringify(`return ${program(seed)}`)})(small)`);
  return `import { seeded } from ${JSON.stringify(new URL("../js/corpus.mjs", import.meta.url).pathname)};
import { exercise, small } from ${JSON.stringify(new URL("program_world.mjs", import.meta.url).pathname)};
${seeds.map((seed) => `console.log((await exercise(${source(seed)}, seeded(${seed}), ${calls})).map((line, i) => \`${seed}.\${i} \${line}\`).join("\\n"));`).join("\n")}`;
}
