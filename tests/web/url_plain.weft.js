// URLs that are already serialised skip the full parser. A leading space sends any URL through it.
import { test, assert } from "../harness.js";

const PARTS = ["href", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"];

function partsOf(text) {
  const url = URL.parse(text);
  return url && PARTS.map((part) => url[part]);
}

const agrees = (text) => assert.equal([text, partsOf(text)], [text, partsOf(` ${text}`)]);

test("each ASCII character is treated as by the full parser, wherever it is", () => {
  for (let code = 0; code < 129; code++) {
    const c = String.fromCharCode(code);
    for (const text of ["a@b/", "@a/", "a.@/", "1.2.3.4@/", "a:8@/", "a/@", "a/b@c", "a/?@", "a/?b@c"]) {
      agrees(`http://${text.replace("@", () => c)}`);
    }
  }
});

test("random URLs are parsed as by the full parser", () => {
  let seed = 11;
  const pick = (items) => items[(seed = (seed * 48271) % 2147483647) % items.length];
  const some = (items, counts) => Array.from({ length: pick(counts) }, () => pick(items));
  for (let i = 0; i < 6000; i++) {
    const labels = pick([["a", "b-c", "x1", "xn--a", "", "0x1", "9", "d-"], ["0", "1", "255", "127", "256", "01"]]);
    const port = pick(["", "", "", ":", ":0", ":80", ":443", ":080", ":8080", ":65535", ":65536"]);
    const path = some(["/", "/", "a", ".", "..", "%2e", "%2E", "?", "%", "=", ":"], [0, 1, 3, 6]).join("");
    agrees(`${pick(["http", "https"])}://${some(labels, [1, 2, 4, 4, 5]).join(".")}${port}${pick(["/", "/", ""])}${path}`);
  }
});
