// Sloppy functions that capture in every way there is. Each case returns what it saw.
let shared = "outer";
const fixed = 1;
const attempt = (body) => {
  try {
    return body();
  } catch (error) {
    return error.name;
  }
};

module.exports = {
  "a name is captured unless something within declares it"() {
    const [a, b, c, d] = "abcd";
    return [
      () => { { let a = 1; a++; } return a; },
      (x = a) => { var a = 2; return x + a; },
      (x = () => b) => { const b = 3; return x() + b; },
      () => { try { throw {}; } catch ({ x = c }) { const c = 4; return x + c; } },
      () => { switch (d) { case "d": const d2 = d; return d2; } },
      () => { for (const a of [b]) return a; },
      () => { const early = a; { function a() {} } return typeof early; },
      () => { const inner = function c() { return typeof c; }; return inner() + c; },
      () => ({ a, [b]: c, d() { return d; } }).b,
      () => { const k = class a { static x = typeof a; }; return k.x + a; },
      () => { a: for (;;) break a; return `${a}${`${b}`}`; },
    ].map(attempt);
  },
  "captured variables keep their kind"() {
    const early = () => late;
    const seen = [attempt(early), attempt(() => { fixed = 2; }), attempt(() => { shared += "!"; return shared; })];
    const late = 5;
    const named = function self() { return [() => { self = 1; return typeof self; }].map(attempt); };
    const strict = function self() { "use strict"; return [() => { self = 1; }].map(attempt); };
    return [seen, early(), named(), strict(), attempt(() => typeof missing), attempt(() => missing)];
  },
  "each turn of a loop has its own variable"() {
    const all = [];
    for (let i = 0; i < 3; i++) all.push(() => i);
    return all.map((each) => each());
  },
  "an arrow shares this, arguments, new.target and super"() {
    function Plain() { this.seen = [() => this instanceof Plain, () => arguments.length, () => new.target.name]; }
    class Base { who() { return "base"; } static who() { return "Base"; } }
    class Derived extends Base {
      field = () => super.who() + this.count;
      count = 2;
      static lookUp = () => super.who();
      constructor() {
        const start = () => super(), early = () => this;
        const before = attempt(early);
        start();
        this.seen = [before, attempt(start), early() === this];
      }
      who() { return [() => () => super.who()].map((each) => each()()); }
    }
    const made = new Derived(), literal = { __proto__: { x: 7 }, get x() { return super.x + 1; } };
    return [new Plain(1, 2).seen.map(attempt), made.seen, made.field(), made.who(), Derived.lookUp(), literal.x];
  },
  "private names of every kind"() {
    class Box {
      #value = 1;
      static #count = 2;
      #twice() { return this.#value * 2; }
      get #both() { return this.#value; }
      set #both(value) { this.#value = value; }
      set #only(value) { this.#value = -value; }
      run() {
        return [() => this.#twice(), () => (this.#both += 4), () => { this.#only = 3; }, () => this.#only, () => #value in this && !(#twice in {}),
          () => { this.#twice = 1; }, () => Box.#count, () => this?.#value, () => new (class { #value = 9; get(o) { return o.#value; } })().get(this)];
      }
    }
    return new Box().run().map(attempt);
  },
  "a direct eval sees all, and may declare after a function was passed"() {
    const hidden = "hidden";
    function declares() {
      function reads() { return [typeof added, shared, (() => hidden)()]; }
      const before = reads();
      eval("var added = 1, shared = 'shadow'");
      return [before, reads()];
    }
    const looks = (name) => eval(name);
    return [declares(), looks("hidden"), looks("fixed")];
  },
  "with reaches into functions"() {
    const all = [], scope = { shared: "property", method() { return this === scope; } };
    with (scope) all.push(() => shared, function () { return method(); }, () => (shared = "set"));
    return [all.map(attempt), scope.shared];
  },
  "a function is described before it is called"() {
    function strict(a, { b }, c = 1, d) { return [a, b, c, d]; }
    const all = [strict, async function* /* gap */ named(...rest) {}, (é) => é /* after */, async x => x, { get "a b"() { return 1; }, *m([a], b) {} }.m, class A { constructor(a) { this.a = a; } }];
    const describe = () => all.map((each) => [each.name, each.length, String(each), "prototype" in each]);
    const before = describe();
    all.forEach((each) => attempt(() => each(1, {})));
    return [before, describe(), new all[5](3).a, String(all[5])];
  },
  "a directive is seen"() {
    function strict() { "use strict"; return this; }
    function bare() {
      "use strict"
      return this;
    }
    function second() { "other"; "use strict"; return this; }
    function none() { "use strict".length; return typeof this; }
    return [strict(), bare(), second(), none()].map(String);
  },
  "a template is one object for all closures"() {
    const make = () => () => ((strings) => strings)`a${1}\n`;
    const [first, second] = [make(), make()];
    return [first() === second(), first().raw, Object.isFrozen(first())];
  },
  "a function ends where the parser would end it"() {
    const four = 4, g = 2;
    return [
      () => { if (four) /[)}'`]/.test("}"); return four / 2 / g; },
      () => `}${{ a: "}" }.a}\`{` + '\'}', // }
      () => /* => */ four /* } */ * 2,
      () => x /* gap */ => x,
      () => async => async,
      () => { let a = four
        ++a
        return a },
    ].map((each) => String(each()));
  },
  "lines are counted through what was skipped"() {
    const line = () => +/:(\d+):\d+\)?$/.exec(new Error().stack.split("\n")[2])[1];
    function outer() {
      const text = () => `
      ` + "\
      "; /*
      */
      const inner = (
        a = line(),
      ) =>
        [a, line()];
      return [text().length, inner(), line()];
    }
    return [outer(), line()];
  },
  "a first call with no stack left can be made again"() {
    const nested = (a) => [[[[[[[[[[[[[[[[a]]]]]]]]]]]]]]]].flat(20)[0];
    const dive = () => {
      try {
        return dive();
      } catch (error) {
        if (!(error instanceof RangeError)) return error.name;
        return nested("called");
      }
    };
    return dive();
  },
};
