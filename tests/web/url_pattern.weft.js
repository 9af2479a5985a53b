import { assert, test } from "../harness.js";

const groups = (pattern, path) => new URLPattern({ pathname: pattern }).exec({ pathname: path })?.pathname.groups;
const patternsOf = ({ protocol, username, hostname, port, pathname, search, hash }) =>
  [protocol, username, hostname, port, pathname, search, hash];

test("names, wildcards, regular expressions and modifiers capture", () => {
  assert.equal(groups("/users/:id/*", "/users/7/a/b"), { id: "7", 0: "a/b" });
  assert.equal(groups("/users/:id(\\d+)", "/users/x"), undefined);
  assert.equal(groups("/books/:id?", "/books"), { id: undefined });
  assert.equal(groups("/files/:path+", "/files/a/b"), { path: "a/b" });
  assert.equal(groups("/a{-:b-}*/c", "/a-1--2-/c"), { b: "1--2" });
  assert.equal(groups("/café/:é", "/café/ü"), { é: "%C3%BC" });
});

test("a string is split into components, and the rest come from the base or are wildcards", () => {
  assert.equal(patternsOf(new URLPattern("http{s}?://:sub.EXAMPLE.com:81/a\\?q=:q#x")), ["http{s}?", "*", ":sub.example.com", "81", "/a", "q=:q", "x"]);
  assert.equal(patternsOf(new URLPattern("../d/:id", "https://example.com:443/a/b/c?d")), ["https", "*", "example.com", "", "/a/d/:id", "*", "*"]);
  assert.equal(patternsOf(new URLPattern("data\\:text/*")), ["data", "*", "", "", "text/*", "*", "*"]);
});

test("exec reports its inputs and every component; test only answers", () => {
  const pattern = new URLPattern("https://:site.example/:page", { ignoreCase: true });
  const found = pattern.exec("/Home?x", "https://docs.example/");
  assert.equal([found.inputs, found.hostname.groups, found.search], [["/Home?x", "https://docs.example/"], { site: "docs" }, { groups: { 0: "x" }, input: "x" }]);
  assert.equal([pattern.test("not a URL"), pattern.test("http://docs.example/a"), pattern.hasRegExpGroups], [false, false, false]);
  assert(new URLPattern({ pathname: "/a" }, { ignoreCase: true }).test({ pathname: "/A" }));
});

test("a bad pattern names its component and its fault", () => {
  assert.throws(() => new URLPattern({ pathname: "/:a/:a" }), /TypeError: invalid pathname pattern.*'a' is used twice/);
  assert.throws(() => new URLPattern({ search: "(a" }), /search.*not closed/);
  assert.throws(() => new URLPattern({ hash: "([)" }), /TypeError: invalid hash/);
  assert.throws(() => new URLPattern({ hostname: "a b" }), /not a valid hostname/);
  assert.throws(() => new URLPattern("/relative"), /needs a base URL/);
});
