// Headers, Request, Response and their bodies, with no network.
import { test, assert } from "../harness.js";

const URL_ = "http://a.test/";
const post = (body, init) => new Request(URL_, { method: "POST", body, ...init });
const streamOf = (...chunks) =>
  new ReadableStream({
    pull: (out) => (chunks.length ? out.enqueue(new TextEncoder().encode(chunks.shift())) : out.close()),
  });

test("headers iterate sorted and combined, but each Set-Cookie stays apart", () => {
  const headers = new Headers([["X-b", "1"], ["Set-Cookie", "a=1"], ["x-B", " 2\t"], ["a", ""], ["set-cookie", "b=2"]]);
  assert.equal([...headers], [["a", ""], ["set-cookie", "a=1"], ["set-cookie", "b=2"], ["x-b", "1, 2"]]);
  assert.equal(headers.getSetCookie(), ["a=1", "b=2"]);
  assert.equal([headers.get("A"), headers.get("SET-COOKIE"), headers.get("c")], ["", "a=1, b=2", null]);
});

test("headers agree with a naive model under random changes", () => {
  let seed = 7;
  const pick = (items) => items[(seed = (seed * 48271) % 2147483647) % items.length];
  const headers = new Response("").headers;
  const model = new Map([["content-type", ["text/plain;charset=UTF-8"]]]);
  for (let step = 0; step < 3000; step++) {
    const name = pick(["a", "A", "ab", "B", "Content-Type", "x-".padEnd(40, "y"), "_"]);
    const value = pick(["", "1", "é", "v".repeat(300)]);
    const [key, action] = [name.toLowerCase(), pick(["append", "append", "set", "delete"])];
    headers[action](name, value);
    if (action === "delete") model.delete(key);
    else model.set(key, [...((action === "append" && model.get(key)) || []), value]);
    const expected = [...model].sort(([a], [b]) => (a < b ? -1 : 1)).map(([each, values]) => [each, values.join(", ")]);
    assert.equal([...headers], expected);
    assert.equal(headers.get(name), model.get(key)?.join(", ") ?? null);
  }
});

test("a bad header is refused by name, without showing its value", () => {
  assert.throws(() => new Headers({ "a b\n": "x" }), /^TypeError: "a b\\n" is not a valid header name$/);
  assert.throws(() => new Headers({ key: "secret\r\nx: y" }), /^TypeError: the value of the header "key" has a CR, LF or NUL$/);
  assert.throws(() => new Headers({ key: "世" }), /^TypeError: .*U\+00FF/);
  assert.throws(() => new Headers([["one"]]), /\[name, value\] pair/);
  assert.throws(() => new Headers("a: b"), "TypeError");
});

test("headers past 1 MiB are refused, and what is there stays", () => {
  const headers = new Headers({ a: "x".repeat(600000) });
  assert.throws(() => headers.append("b", "x".repeat(600000)), /at most 1048576 bytes/);
  assert.equal([...headers.keys()], ["a"]);
  headers.delete("a");
  headers.append("b", "x".repeat(600000));
  assert.equal([...headers.keys()], ["b"]);
});

test("no header is forbidden to a script", () => {
  const headers = { cookie: "a=1", host: "b", "sec-x": "c", "set-cookie": "d=1" };
  assert.equal(Object.fromEntries(new Request(URL_, { headers }).headers), headers);
  assert.equal(Object.fromEntries(new Response(null, { headers }).headers), headers);
});

test("each kind of body has its bytes and its type", async () => {
  const cases = [
    ["é\ud800", "é\ufffd", "text/plain;charset=UTF-8"],
    [12, "12", "text/plain;charset=UTF-8"],
    [new Uint8Array([97, 98, 99, 100]).subarray(1, 3), "bc", null],
    [new DataView(new Uint8Array([97, 98]).buffer, 1), "b", null],
    [new Blob(["x"], { type: "a/b" }), "x", "a/b"],
    [new URLSearchParams({ a: "b c" }), "a=b+c", "application/x-www-form-urlencoded;charset=UTF-8"],
    [streamOf("a", "b"), "ab", null],
    [null, "", null],
  ];
  for (const [body, text, type] of cases) {
    const response = new Response(body);
    assert.equal([await response.text(), response.headers.get("content-type")], [text, type]);
  }
});

test("a buffer is copied when it becomes a body", async () => {
  const bytes = new Uint8Array([1, 2]);
  const response = new Response(bytes);
  bytes[0] = 9;
  assert.equal(await response.bytes(), new Uint8Array([1, 2]));
});

test("every reader works on bytes and on a stream", async () => {
  const headers = { "content-type": "Application/X-WWW-Form-URLEncoded" };
  for (const make of [(text) => new Response(text, { headers }), (text) => post(streamOf(...text), { headers })]) {
    assert.equal(await make('\ufeff{"a":"é"}').json(), { a: "é" });
    assert.equal(await make("ab").bytes(), new Uint8Array([97, 98]));
    assert.equal(await make("ab").arrayBuffer(), new Uint8Array([97, 98]).buffer);
    assert.equal([...(await make("a=1&a=2").formData())], [["a", "1"], ["a", "2"]]);
    const blob = await make("ab").blob();
    assert.equal([blob.type, await blob.text()], ["application/x-www-form-urlencoded", "ab"]);
    await assert.rejects(make("{").json(), "SyntaxError");
  }
});

test("a FormData survives the trip through a body", async () => {
  const form = new FormData();
  form.append("note", "é");
  form.append("file", new File(["hi"], "a.txt", { type: "text/plain" }));
  const back = await post(form).formData();
  assert.equal([back.get("note"), back.get("file").name, await back.get("file").text()], ["é", "a.txt", "hi"]);
});

test("a body is used once, whether or not its stream was made", async () => {
  for (const look of [() => {}, (response) => response.body]) {
    const response = new Response("x");
    look(response);
    assert.equal([response.bodyUsed, await response.text(), response.bodyUsed], [false, "x", true]);
    assert(response.body.locked);
    await assert.rejects(response.text(), /has been used already/);
    assert.throws(() => response.clone(), /has been used already/);
  }
  const response = new Response("x");
  response.body.getReader();
  await assert.rejects(response.text(), /locked to a reader/);
});

test("a clone has its own headers and the same body", async () => {
  for (const body of ["ab", new Uint8Array([97, 98]), new Blob(["ab"]), streamOf("a", "b")]) {
    const response = new Response(body, { status: 201, statusText: "Made", headers: { a: "1" } });
    const copy = response.clone();
    copy.headers.set("a", "2");
    assert.equal([copy.status, copy.statusText, await copy.text()], [201, "Made", "ab"]);
    assert.equal([response.headers.get("a"), await response.text()], ["1", "ab"]);
  }
});

test("a Request or a Response serves as the options of another", async () => {
  const controller = new AbortController();
  const original = post("x", { headers: { a: "1" }, redirect: "error", signal: controller.signal });
  const request = new Request("http://b.test/#f", original);
  controller.abort("why");
  assert.equal(
    [request.url, request.method, request.redirect, request.headers.get("a"), request.signal.reason, await request.text()],
    ["http://b.test/#f", "POST", "error", "1", "why", "x"],
  );
  const response = new Response("y", Response.redirect(URL_, 307));
  response.headers.set("a", "1");
  assert.equal([response.status, response.headers.get("location"), await response.text()], [307, URL_, "y"]);
});

test("new Request(request) takes the body, unless it throws", async () => {
  const original = post("x");
  assert.throws(() => new Request(original, { method: "GET" }), /cannot have a body/);
  assert(!original.bodyUsed);
  const request = new Request(original, { method: "patch", headers: {} });
  assert.equal([original.bodyUsed, request.method, [...request.headers], await request.text()], [true, "PATCH", [], "x"]);
});

test("bad options name what is wrong", () => {
  assert.throws(() => new Request("http://a:b@a.test/"), /user name or password/);
  assert.throws(() => new Request(URL_, { method: "a b" }), /not a valid HTTP token/);
  assert.throws(() => new Request(URL_, { method: "trace" }), /trace is forbidden/);
  assert.throws(() => new Request(URL_, { redirect: "maybe" }), /'maybe' is not a valid value for redirect/);
  assert.throws(() => new Request(URL_, { signal: {} }), /must be an AbortSignal/);
  assert.throws(() => new Response("", { status: 101 }), /^RangeError: .* not 101$/);
  assert.throws(() => new Response("", { statusText: "a\nb" }), /control character/);
  assert.throws(() => new Response("x", { status: 204 }), /204 cannot have a body/);
  assert.throws(() => Response.redirect(URL_, 200), "RangeError");
  assert.throws(() => Response.json(undefined), /no form in JSON/);
  assert.throws(() => Response.error().headers.set("a", "b"), /immutable/);
  assert.equal(new Response("", { status: 204 }).body, null);
});

test("the classes can be extended, and their methods check `this`", async () => {
  class Reply extends Response {
    extra = 1;
  }
  const reply = new Reply("x", { status: 202 });
  assert.equal([reply instanceof Reply, reply.extra, reply.status, await reply.text()], [true, 1, 202, "x"]);
  await assert.rejects(Request.prototype.text.call(new Response("x")), /of type Request/);
});

test("fetch() reads data: URLs", async () => {
  const cases = [
    ["data:,a%20b#f", "text/plain;charset=US-ASCII", "a b"],
    ["data:Text/HTML; Base64,w6k", "text/html", "é"],
    ["data:;charset=x;base64,YQ%3D %3D", "text/plain;charset=x", "a"],
  ];
  for (const [url, type, text] of cases) {
    const response = await fetch(url);
    assert.equal([response.status, response.headers.get("content-type"), await response.text()], [200, type, text]);
  }
  await assert.rejects(fetch("data:;base64,YQ="), /not valid base64/);
  await assert.rejects(fetch("data:text/plain"), /no comma/);
  await assert.rejects(fetch("ftp://a.test/"), /ftp: URLs are not supported/);
  await assert.rejects(fetch(), /needs 1 argument/);
});

test("integrity is checked with the strongest algorithm listed", async () => {
  const digest = await crypto.subtle.digest("SHA-384", new Uint8Array([97]));
  const right = `sha384-${btoa(String.fromCharCode(...new Uint8Array(digest)))}`;
  assert.equal(await (await fetch("data:,a", { integrity: `sha256-AAAA ${right}` })).text(), "a");
  await assert.rejects(fetch("data:,a", { integrity: `${right} sha512-AAAA` }), /integrity does not list/);
  await assert.rejects(fetch("data:,b", { integrity: right }), /integrity does not list/);
});

test("an async iterable is a body of its chunks, and any other object one of its text", async () => {
  async function* pieces() {
    for (const text of ["a", "b"]) yield new TextEncoder().encode(text);
  }
  const texts = [new Response(pieces()), post(pieces()), new Response(["a", "b"])].map((message) => message.text());
  assert.equal(await Promise.all(texts), ["ab", "ab", "a,b"]);
});

test("a header is checked at every length and place, however its strings are held", () => {
  const long = "abcdefghijklmnopqrstuvwxyz0123456789".repeat(4);
  for (let length = 1; length <= 26; length++) {
    for (let at = 0; at < length; at++) {
      const text = (c) => `a${"b".repeat(at)}${c}${"c".repeat(length - at - 1)}`.slice(1);
      const headers = new Headers();
      for (const c of " :\x7fé") assert.throws(() => headers.set(text(c), "1"), /is not a valid header name/);
      for (const c of "\0\u0100") assert.throws(() => headers.set("a", text(c)), "TypeError");
      for (const c of "~\x7f\x01é") {
        headers.set(text("_"), text(c));
        assert.equal([...headers], [[text("_"), text(c)]]);
      }
      assert.throws(() => headers.set("a", `x${text("\n")}x`), /CR, LF or NUL/);
    }
  }
  const [slice, wide] = [long.slice(3, 60), `\u0100${long}`.slice(1)];
  assert.equal(new Headers([[slice, slice], [wide, ` ${wide} `]]).get(slice), slice);
  assert.equal(new Headers({ [wide]: ` ${wide}\t` }).get(long), long);
  assert.throws(() => new Headers().set(slice, "a\rb"), new RegExp(`"${slice}" has a CR`));
});

test("a record of headers is read one property at a time if that can run script", () => {
  const record = { a: { toString: () => (delete record.b, (record.c = "4"), "1") }, b: "2", c: "3" };
  assert.equal([...new Headers(record)], [["a", "1"], ["c", "4"]]);
  assert.equal([...new Headers(Object.defineProperty({ a: 1, 7: null, b: undefined }, "c", { value: "hidden" }))], [["7", "null"], ["a", "1"], ["b", "undefined"]]);
  assert.equal([...new Headers({ a: 1n, get b() { return true; } })], [["a", "1"], ["b", "true"]]);
  assert.equal([...new Headers(Object.fromEntries(Array.from({ length: 40 }, (_, i) => [`h${i}`, i])))].length, 40);
  assert.throws(() => new Headers({ a: "1", [Symbol("b")]: "2" }), "TypeError");
  assert.throws(() => new Headers({ a: Symbol("b"), c: "2" }), "TypeError");
});

test("a list of headers is iterated as script would iterate it", () => {
  const list = [["a", { toString: () => (list.push(["c", "3"]), (list[1] = ["b", "new"]), "1") }], ["b", "old"]];
  assert.equal([...new Headers(list)], [["a", "1"], ["b", "new"], ["c", "3"]]);
  const shrinks = [["a", { toString: () => ((shrinks.length = 0), "1") }], ["b", "2"]];
  assert.equal([...new Headers(shrinks)], [["a", "1"]]);
  const own = Object.assign([["a", "1"]], { *[Symbol.iterator]() { yield ["z", "9"]; } });
  assert.equal([...new Headers(own)], [["z", "9"]]);
});

test("copies of headers are independent, through replacing, deleting and growing", () => {
  let [headers, model] = [new Headers(), new Map()];
  const sorted = (map) => [...map].sort(([a], [b]) => (a < b ? -1 : 1));
  for (let i = 0; i < 400; i++) {
    const [name, value] = [`h${(i * 7) % 23}`, "v".repeat((i * i) % 90)];
    const [old, before] = [headers, sorted(model)];
    if (i % 3 === 0) headers = i % 2 ? new Headers(old) : new Response(null, new Response(null, { headers })).headers;
    if (i % 5 === 4) headers.delete(name), model.delete(name);
    else headers.set(name, value), model.set(name, value);
    assert.equal([...headers], sorted(model));
    if (old !== headers) assert.equal([...old], before);
  }
});

test("the stream of a text gives its UTF-8 in one chunk that is the reader's own", async () => {
  for (const text of ["plain", "é€😀\ud800", "a".repeat(300) + "b".repeat(300), "€".repeat(30000), "x".repeat(99).slice(9)]) {
    const bytes = new TextEncoder().encode(text);
    const moved = new Response(new Response(text).body);
    const copy = moved.clone();
    const reader = moved.body.getReader();
    const { value } = await reader.read();
    assert.equal([value.toHex(), value.buffer.byteLength, (await reader.read()).done], [bytes.toHex(), bytes.length, true]);
    value.fill(0);
    assert.equal(await copy.text(), text.toWellFormed());
    assert.equal((await new Response(new Response(text).body).bytes()).toHex(), bytes.toHex());
  }
  assert.equal(await new Response("").body.getReader().read(), { value: undefined, done: true });
});

test("properties that script adds to a Web object leave its data alone", async () => {
  class Answer extends Response {
    #kind = "answer";
    count = 1;
    kind = () => this.#kind;
  }
  const answer = new Answer("text", { status: 201, headers: { a: "1" } });
  for (let i = 0; i < 50; i++) answer[`p${i}`] = answer[i] = answer;
  for (let i = 0; i < 50; i++) delete answer[`p${i}`];
  assert.equal([answer.kind(), answer.count, answer.status, answer.headers.get("a"), await answer.text()], ["answer", 1, 201, "1", "text"]);
});

test("a request's method reads the same whether or not it is a usual one", () => {
  for (const method of ["GET", "POST", "HEAD", "PUT", "DELETE", "OPTIONS", "PATCH", "REPORT", "7"])
    assert.equal(new Request("http://a.example/", { method }).method, method);
});
