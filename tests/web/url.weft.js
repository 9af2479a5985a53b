import { assert, test } from "../harness.js";

const PARTS = ["protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash", "origin"];

test("a URL is cut into its parts", () => {
  const url = new URL("https://ann:p%40ss@shop.example:8443/a/b?c=d#e");
  assert.equal(PARTS.map((part) => url[part]), [
    "https:", "ann", "p%40ss", "shop.example:8443", "shop.example", "8443", "/a/b", "?c=d", "#e", "https://shop.example:8443",
  ]);
  assert.equal(JSON.stringify({ url }), `{"url":"${url}"}`);
});

test("case, spaces, dots, ports and hosts are normalised", () => {
  const cases = {
    "  HTTP://Shop.Example:80/a/../b/./c\r\n": "http://shop.example/b/c",
    "http://shop.example\\a b?c d#e f": "http://shop.example/a%20b?c%20d#e%20f",
    "https://bücher.example/é?é": "https://xn--bcher-kva.example/%C3%A9?%C3%A9",
    "http://0xc6.51.25607/": "http://198.51.100.7/",
    "http://[2001:DB8:0:0:0:0:0:7]/": "http://[2001:db8::7]/",
    "http://a/\ud800": "http://a/%EF%BF%BD",
    "mailto:Ann@Shop.Example": "mailto:Ann@Shop.Example",
  };
  for (const [given, href] of Object.entries(cases)) assert.equal(new URL(given).href, href);
});

test("a relative URL is resolved against its base", () => {
  const resolved = ["", "d", "../d", "/d", "//o/d", "?r", "#g"].map((each) => new URL(each, "ws://h/a/b/c?q#f").href);
  assert.equal(resolved, ["ws://h/a/b/c?q", "ws://h/a/b/d", "ws://h/a/d", "ws://h/d", "ws://o/d", "ws://h/a/b/c?r", "ws://h/a/b/c?q#g"]);
});

test("a bad URL throws, or gives null or false", () => {
  for (const bad of ["/no-base", "http://", "http://a b/", "http://a:65536/", "http://[::1/"]) {
    assert.throws(() => new URL(bad), "TypeError");
    assert.equal([URL.parse(bad), URL.canParse(bad)], [null, false]);
  }
  assert.throws(() => new URL("/no-base"), /no-base/);
});

test("a setter changes its part, and ignores what cannot be one", () => {
  const url = new URL("http://a:443/p");
  Object.assign(url, { protocol: "https", username: "u@", pathname: "x y?", search: "k=#", hash: "#h" });
  assert.equal(url.href, "https://u%40@a/x%20y%3F?k=%23#h");
  Object.assign(url, { port: "nope", hostname: "a b", protocol: "mailto" });
  assert.throws(() => (url.href = "nope"), "TypeError");
  assert.equal(url.href, "https://u%40@a/x%20y%3F?k=%23#h");
});

test("a URL and its searchParams follow each other", () => {
  const url = new URL("http://a/?x=1%202#f");
  const { searchParams } = url;
  searchParams.append("y", "&");
  assert.equal(url.href, "http://a/?x=1+2&y=%26#f");
  url.search = "z";
  assert.equal([...searchParams], [["z", ""]]);
  searchParams.delete("z");
  assert.equal([url.href, url.searchParams === searchParams], ["http://a/#f", true]);
});

test("URLSearchParams takes a string, pairs or a record", () => {
  assert.equal([...new URLSearchParams("?a=b+c&&d&=e&f=%zz%C3%A9%FF=")], [["a", "b c"], ["d", ""], ["", "e"], ["f", "%zzé\ufffd="]]);
  assert.equal(`${new URLSearchParams(new Map([["k", 1]]))}&${new URLSearchParams({ "~ *": null })}`, "k=1&%7E+*=null");
  assert.throws(() => new URLSearchParams([["alone"]]), "TypeError");
});

test("URLSearchParams keeps its order through changes, and sorts stably", () => {
  const params = new URLSearchParams("b=1&a=2&b=3&c=4&a=1&c=5&c=6");
  params.set("b", "7");
  params.delete("c", "5");
  assert.equal([`${params}`, params.size, params.getAll("a"), params.get("z")], ["b=7&a=2&c=4&a=1&c=6", 5, ["2", "1"], null]);
  assert.equal([params.has("c", "6"), params.has("c", "5")], [true, false]);
  params.sort();
  assert.equal(`${params}`, "a=2&a=1&b=7&c=4&c=6");
});
