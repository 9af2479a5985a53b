import { test, assert } from "../harness.js";

const describe = (form) =>
  Promise.all([...form].map(async ([name, value]) => (value instanceof File ? [name, value.name, value.type, await value.text()] : [name, value])));
const parse = (body, type = "multipart/form-data; boundary=b") => new Response(body, { headers: { "content-type": type } }).formData();
const PART = '--b\r\nContent-Disposition: form-data; name="a"\r\n\r\n1\r\n';

test("a blob joins its parts, slices and streams", async () => {
  const blob = new Blob(["a\r\n", new Uint8Array([98]), new Blob(["é"])], { type: "Text/X", endings: "native" });
  assert.equal([blob.size, blob.type, await blob.slice(1, -2).text()], [5, "text/x", "\nb"]);
  assert.equal(await new Response(blob.stream()).text(), "a\nbé");
});

test("a file keeps its name and time when cloned", async () => {
  const file = structuredClone(new File(["x"], "é.txt", { lastModified: -5, type: "a/b" }));
  assert.equal([file.name, file.lastModified, file.type, await file.text()], ["é.txt", -5, "a/b", "x"]);
});

test("set() replaces the first entry of a name and drops the others", () => {
  const form = new FormData();
  for (const name of "abac") form.append(name, 1);
  form.set("a", 2);
  form.delete("c");
  assert.equal([...form], [["a", "2"], ["b", "1"]]);
});

test("names with quotes and line breaks survive encoding", async () => {
  const form = new FormData();
  form.append('a"\n', "1\n2");
  form.append("f", new Blob(["\r\n--"]), 'x"\n\\');
  assert.equal(await describe(await new Response(form).formData()), [
    ['a"\r\n', "1\r\n2"],
    ["f", 'x"\n\\', "application/octet-stream", "\r\n--"],
  ]);
});

test("forms parse as other clients write them", async () => {
  const body = "preamble\r\n--b \r\ncontent-disposition: Form-Data; NAME=f; filename*=UTF-8''%C3%A9\r\n\r\nx\r\n--b--\r\nepilogue";
  for (const each of [body, body.replaceAll("\r", "")])
    assert.equal(await describe(await parse(each, 'Multipart/Form-Data; Boundary="b"')), [["f", "é", "text/plain", "x"]]);
});

test("a malformed form is refused with the cause", async () => {
  await assert.rejects(parse(PART), /TypeError: .*closing boundary/);
  await assert.rejects(parse("--b\r\n\r\n1\r\n--b--"), /no name/);
  await assert.rejects(parse(`${PART}--b--`, "multipart/form-data"), /no boundary/);
  await assert.rejects(parse(`--b\r\nX: ${"x".repeat(16384)}\r\n\r\n\r\n--b--`), /over 16384 bytes/);
  await assert.rejects(parse(`${PART.repeat(65537)}--b--`), /over 65536 parts/);
  await assert.rejects(parse("", "text/plain"), /not 'text\/plain'/);
});
