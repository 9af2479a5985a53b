// Paths, URLs, queries and the other texts that Node's modules parse, for basics.test.mjs.
import { posix, win32 } from "node:path";
import querystring from "node:querystring";
import url from "node:url";
import { MIMEType, parseArgs } from "node:util";
import { seeded } from "../js/corpus.mjs";
import { line, pick, textOf } from "./corpus.mjs";

function* paths(flavor, root, starts, parts) {
  const random = seeded(7);
  const some = () => pick(random, starts) + textOf(random, parts, 6);
  for (let i = 0; i < 400; i++) {
    const [a, b] = [some(), some()];
    for (const name of ["normalize", "dirname", "basename", "extname", "isAbsolute"]) yield line([name, a], () => flavor[name](a));
    // Node takes the second dot of "/.." for an extension.
    if (!/\.\.[\\/]*$/.test(a)) yield line(["parse", a], () => [flavor.parse(a), flavor.format(flavor.parse(a))]);
    const tail = textOf(random, parts, 4);
    yield line(["join", a, tail], () => flavor.join(a, tail));
    yield line(["resolve", a, b], () => flavor.resolve(root, a, b));
    if (!/^[\\/]{2}/.test(a) && !/^[\\/]{2}/.test(b)) yield line(["relative", a, b], () => flavor.relative(flavor.resolve(root, a), flavor.resolve(root, b)));
  }
}

export default {
  "POSIX paths": () => paths(posix, "/r", ["", "/"], ["/", "/", ".", "..", "a", "b.c", "\\"]),

  "Windows paths": () => paths(win32, "C:\\r", ["", "\\", "C:", "c:\\", "D:/", "\\\\host\\share\\"], ["/", "\\", ".", "..", "a", "A", "b.c"]),

  *"queries"() {
    const random = seeded(8);
    for (let i = 0; i < 700; i++) {
      const text = textOf(random, ["a", "b", "=", "=", "&", "&", "+", "%", "%41", "%C3%A9", "%ff", "__proto__", ";"], 10);
      const [separator, maxKeys] = [pick(random, [undefined, ";"]), pick(random, [undefined, 0, 2])];
      const parsed = querystring.parse(text, separator, undefined, { maxKeys });
      yield line([text, separator, maxKeys], () => [parsed, querystring.stringify(parsed, separator)]);
    }
    yield line("values", () => querystring.stringify({ a: [1, 2n, NaN, null], b: [], c: {}, "d e": true, f: 1e21, g: "é'*" }));
  },

  *"URLs, in the legacy form and as files"() {
    for (const text of ["http://u:p@Ａ.com:81/a b?c=1#d", "//h/p", "/p?q=1&q=2", "mailto:a@b", "http://bücher.example", "http://[::1]:8/", "http://a\u2100b/"]) {
      yield line(text, () => [Object.entries(url.parse(text, true)).sort(), url.resolve(text, "../x"), url.format(text)]);
    }
    const standard = new URL("https://u:p@bücher.example:8/a?b#c");
    for (const options of [{}, { unicode: true }, { auth: false, fragment: false, search: false }]) yield line(options, () => url.format(standard, options));
    yield line("options", () => Object.entries(url.urlToHttpOptions(standard)).sort());
    for (const domain of ["Bücher.example", "xn--bcher-kva.example", "a b", ""]) yield line(domain, () => [url.domainToASCII(domain), url.domainToUnicode(domain)]);
    for (const path of ["/a b/é?#%\\\n", "/a/../b/", "/"]) yield line(path, () => [url.pathToFileURL(path).href, url.fileURLToPath(url.pathToFileURL(path))]);
    for (const text of ["file://h/a", "file:///a%2Fb", "http://a/", 1]) yield line(text, () => url.fileURLToPath(text));
  },

  *"media types"() {
    const random = seeded(9);
    for (let i = 0; i < 500; i++) {
      const text = pick(random, ["Text/HTML", " a/b ", "a/b", "a", "/b", "a/"]) + textOf(random, [";", ";a=", "; B=", "x", "é", "x y", '"q;\\"z"', "="], 7);
      yield line(text, () => [new MIMEType(text).essence, [...new MIMEType(text).params]]);
    }
  },

  *"command lines"() {
    const random = seeded(10);
    const options = { flag: { type: "boolean", short: "f" }, name: { type: "string", short: "n", default: "d" }, tag: { type: "string", multiple: true } };
    for (let i = 0; i < 500; i++) {
      const args = Array.from({ length: random(5) }, () => pick(random, ["-f", "-n", "-fn", "-fnx", "-nf", "--name", "--name=", "--tag=a=b", "--flag=1", "--", "-", "x", "-z"]));
      const config = { args, strict: Boolean(random(2)), allowPositionals: Boolean(random(4)) };
      yield line(config, () => parseArgs({ ...config, options, tokens: true }));
    }
  },
};
