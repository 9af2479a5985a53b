// What every back end of R2 must do. Each case is a function that runs in a tenant, with a bucket of
// its own, and what it must give. `helpers` runs there too.
/* global FixedLengthStream */

export function helpers() {
  const MiB = 1024 * 1024;
  const pattern = (size, seed = 0) => {
    const bytes = new Uint8Array(size);
    for (let i = 0; i < Math.min(size, 251); i++) bytes[i] = i + seed;
    for (let filled = 251; filled < size; filled *= 2) bytes.copyWithin(filled, 0, filled);
    return bytes;
  };
  const hash = async (bytes, algorithm = "SHA-1") => new Uint8Array(await crypto.subtle.digest(algorithm, bytes)).toHex();
  return {
    MiB,
    pattern,
    hash,
    same: async (object, bytes) => (await hash(await object.bytes())) === (await hash(bytes)),
    outcome: async (steps) => Promise.resolve().then(steps).then((value) => value ?? "nothing", (error) => `${error.name}: ${error.message}`),
    keys: ({ objects, delimitedPrefixes }) => [...objects.map((object) => object.key), ...delimitedPrefixes.map((prefix) => `[${prefix}]`)],
    // A stream of `bytes`, in chunks of `step`. `end` takes the place of closing it.
    streamOf(bytes, step, { size = bytes.length, end = (writer) => writer.close() } = {}) {
      const { readable, writable } = new FixedLengthStream(size);
      const writer = writable.getWriter();
      const write = async () => {
        for (let at = 0; at < bytes.length; at += step) await writer.write(bytes.slice(at, at + step));
        await end(writer);
      };
      return Object.assign(readable, { written: write().then(() => "written", () => "refused") });
    },
  };
}

const MD5_OF_ABC = "900150983cd24fb0d6963f7d28e17f72";
const SHA1_OF_ABC = "a9993e364706816aba3e25717850c26c9cd0d89d";
const BAD_NAME = "The specified object name is not valid. (10020)";
const BAD_RANGE = "Error: get: The requested range is not satisfiable (10039)";
const NO_UPLOAD = "The specified multipart upload does not exist. (10024)";

export const CASES = {
  "an object has its members, and is the same from put, head and get": [
    async (bucket) => {
      const put = await bucket.put("k", "abc", { sha1: "A9993E364706816ABA3E25717850C26C9CD0D89D", storageClass: "InfrequentAccess" });
      const [head, got] = [await bucket.head("k"), await bucket.get("k")];
      const { version, uploaded, ...rest } = head;
      const alike = [put, got].every((other) => other.version === version && +other.uploaded === +uploaded);
      const sizes = [head.checksums.md5.byteLength, head.checksums.sha1.byteLength];
      return [rest, /^[\da-f]{32}$/.test(version), Math.abs(uploaded - Date.now()) < 60000, alike, sizes, "body" in head, await bucket.head("x"), await bucket.get("x")];
    },
    [
      { storageClass: "InfrequentAccess", range: { offset: 0, length: 3 }, customMetadata: {}, httpMetadata: {}, checksums: { md5: MD5_OF_ABC, sha1: SHA1_OF_ABC }, httpEtag: `"${MD5_OF_ABC}"`, etag: MD5_OF_ABC, size: 3, key: "k" },
      true, true, true, [16, 20], false, null, null,
    ],
  ],

  "a value may be text, a buffer, a view, a blob, a body or null": [
    async (bucket) => {
      const bytes = new TextEncoder().encode("_héllo_");
      const values = ["héllo", bytes.slice(1, -1).buffer, new DataView(bytes.buffer, 1, 6), new Blob(["hé", "llo"]), new Response("héllo").body, new Response("héllo").body.tee()[1], null, new Response("").body];
      const texts = [];
      for (const value of values) texts.push((await bucket.put("k", value)) && (await (await bucket.get("k")).text()));
      return texts;
    },
    [...Array(6).fill("héllo"), "", ""],
  ],

  "a stream may state its length, and must then keep to it": [
    async (bucket, { outcome }) => {
      const streamOf = (expectedLength, ...chunks) => new ReadableStream({ expectedLength, pull: (controller) => (chunks.length ? controller.enqueue(chunks.shift()) : controller.close()) });
      const abcd = () => [Uint16Array.of(0x6261), Uint8Array.of(99, 100).buffer];
      const values = [streamOf(4, ...abcd()), streamOf(undefined, ...abcd()).pipeThrough(new TransformStream({ expectedLength: 4n })), streamOf(3, ...abcd()), streamOf(5, ...abcd()), streamOf(2, "ab")];
      const outcomes = [];
      for (const value of values) outcomes.push(await outcome(async () => (await bucket.put("k", value)).size));
      return [outcomes, await (await bucket.get("k")).text()];
    },
    [[4, 4, ...Array(2).fill("TypeError: the value did not have its stated length"), "TypeError: This ReadableStream did not return bytes."], "abcd"],
  ],

  "a body is read once, in any form": [
    async (bucket, { outcome }) => {
      await bucket.put("k", '{"a":1}', { httpMetadata: { contentType: "application/json" } });
      const read = async (method) => (await bucket.get("k"))[method]();
      const [object, blob] = [await bucket.get("k"), await read("blob")];
      const used = [object.bodyUsed, await object.text(), object.bodyUsed, await outcome(() => object.json())];
      return [used, await read("json"), (await read("arrayBuffer")).byteLength, (await read("bytes"))[0], blob.type, await blob.text()];
    },
    [[false, '{"a":1}', true, "TypeError: Body has already been used. It can only be used once. Use tee() first if you need to read it twice."], { a: 1 }, 7, 123, "application/json", '{"a":1}'],
  ],

  "values and ranges are whole at each boundary of a block and a piece": [
    async (bucket, { pattern, same, hash, streamOf }) => {
      const wrong = [];
      for (const size of [65535, 65536, 65537, 131072, 524289, 1200000]) {
        const bytes = pattern(size, size);
        for (const value of [bytes, streamOf(bytes, 50001)]) {
          const { etag } = await bucket.put("k", value, { sha256: await hash(bytes, "SHA-256") });
          if (etag !== (await hash(bytes, "MD5")) || !(await same(await bucket.get("k"), bytes))) wrong.push(size);
        }
        for (const [offset, length] of [[0, 1], [65534, 1], [65530, 70000], [size - 1, 5], [1, size]]) {
          if (!(await same(await bucket.get("k", { range: { offset, length } }), bytes.subarray(offset, offset + length)))) wrong.push([size, offset]);
        }
      }
      return wrong;
    },
    [],
  ],

  "one object's body can be put as another": [
    async (bucket, { pattern, same }) => {
      await bucket.put("from", pattern(300000));
      await bucket.put("to", (await bucket.get("from", { range: { offset: 7 } })).body);
      return same(await bucket.get("to"), pattern(300000).subarray(7));
    },
    true,
  ],

  "a range is clamped, and refused if it is empty or past the end": [
    async (bucket, { outcome }) => {
      await bucket.put("k", "abcdef");
      await bucket.put("empty", "");
      const read = (range, key = "k") => outcome(() => bucket.get(key, { range }).then(async (object) => `${await object.text()} ${object.range.offset}+${object.range.length}/${object.size}`));
      const ranges = [{ offset: 4, length: 9 }, { suffix: 2 }, { suffix: 9 }, {}, { offset: 6 }, { offset: 7 }, { length: 0 }, { suffix: 0 }, { offset: -1 }, { length: 1.5 }, { suffix: 1, offset: 1 }];
      return [await Promise.all(ranges.map((range) => read(range))), await read({ offset: 0 }, "empty"), await bucket.get("none", { range: { offset: 9 } })];
    },
    [
      ["ef 4+2/6", "ef 4+2/6", "abcdef 0+6/6", "abcdef 0+6/6", " 6+0/6", BAD_RANGE, BAD_RANGE, BAD_RANGE,
        "RangeError: Invalid range. Starting offset (-1) must be greater than or equal to 0.",
        "RangeError: Invalid range. Length (1.5) must be an integer, not floating point.",
        "TypeError: Suffix is incompatible with offset."],
      " 0+0/0",
      null,
    ],
  ],

  "a Range header that cannot be met gives the whole object": [
    async (bucket, { outcome }) => {
      await bucket.put("k", "abcdef");
      const ranges = ["bytes=1-2", "bytes=4-99", "bytes=-2", "BYTES = 5 -", "bytes=-0", "bytes=6-", "bytes=3-1", "bytes=0-1,3-4", "lines=1-2", "bytes=-"];
      return Promise.all(ranges.map((range) => outcome(async () => (await bucket.get("k", { range: new Headers({ range }) })).text())));
    },
    ["bc", "ef", "ef", "f", ...Array(6).fill("abcdef")],
  ],

  "conditions follow HTTP's order, as options and as headers": [
    async (bucket, { outcome }) => {
      const { etag, uploaded } = await bucket.put("k", "abc");
      const [past, future] = [new Date(+uploaded - 5000), new Date(+uploaded + 5000)];
      const passes = (onlyIf) => outcome(async () => "body" in (await bucket.get("k", { onlyIf })));
      const options = [{ etagMatches: "*" }, { etagDoesNotMatch: "*" }, { uploadedAfter: uploaded }, { uploadedBefore: uploaded }, { uploadedAfter: new Date(uploaded - 1) }, { etagMatches: etag, uploadedBefore: past }, { etagDoesNotMatch: "x", uploadedAfter: future }, { etagMatches: '"x"' }];
      const headers = [{ "if-match": `W/"${etag}"` }, { "if-none-match": `"x" , W/"${etag}"` }, { "if-match": `"a,b",,"${etag}"` }, { "if-modified-since": uploaded.toUTCString() }, { "if-match": etag.replace(/./, "x") }, { "if-match": '"x' }];
      return [await Promise.all(options.map(passes)), await Promise.all(headers.map((fields) => passes(new Headers(fields))))];
    },
    [
      [true, false, false, false, true, true, true, 'TypeError: Conditional ETag should not be wrapped in quotes ("x").'],
      [false, false, true, false, "Error: Invalid ETag in if-match header", "Error: Unclosed double quote for Etag"],
    ],
  ],

  "a put whose condition fails gives null, and still reads its stream": [
    async (bucket, { pattern, streamOf }) => {
      const absent = [await bucket.put("k", "1", { onlyIf: { etagMatches: "*" } }), await bucket.put("k", "2", { onlyIf: { uploadedAfter: new Date(0) } })];
      await bucket.put("k", "3", { onlyIf: { uploadedBefore: new Date(0) } });
      const stream = streamOf(pattern(400000), 100000);
      return [absent, await bucket.put("k", stream, { onlyIf: { etagDoesNotMatch: "*" } }), await stream.written, await (await bucket.get("k")).text()];
    },
    [[null, null], null, "written", "3"],
  ],

  "of large puts on one condition exactly one is stored": [
    async (bucket, { pattern, same, streamOf }) => {
      const { etag } = await bucket.put("k", "first");
      const puts = [1, 2, 3, 4].map((seed) => bucket.put("k", streamOf(pattern(200000, seed), 90000), { onlyIf: { etagMatches: etag } }));
      const stored = (await Promise.all(puts)).map(Boolean);
      return [stored.filter(Boolean).length, await same(await bucket.get("k"), pattern(200000, stored.indexOf(true) + 1))];
    },
    [1, true],
  ],

  "concurrent puts whose condition holds for all are all stored": [
    async (bucket) => (await Promise.all(["a", "b", "c", "d"].map((text) => bucket.put("k", text, { onlyIf: { etagDoesNotMatch: "x" } })))).map(Boolean),
    [true, true, true, true],
  ],

  "metadata comes back as it was given": [
    async (bucket) => {
      const httpMetadata = { contentType: "text/x;  a=b", contentEncoding: "gzip", contentDisposition: 'attachment; filename="é"', cacheExpiry: new Date(1e12) };
      const customMetadata = { "Mixed Case": " =?utf-8?q?x?= ", "😀": "\r\n\0\"\\", number: 1, ["__proto__"]: "own", empty: "" };
      await bucket.put("k", "not gzip", { httpMetadata, customMetadata });
      const [object, headers] = [await bucket.get("k"), new Headers({ "content-language": "kept" })];
      object.writeHttpMetadata(headers);
      const again = await bucket.put("k", "", { httpMetadata: headers });
      return [await object.text(), Object.entries(object.customMetadata), [...headers], +again.httpMetadata.cacheExpiry];
    },
    [
      "not gzip",
      [["Mixed Case", " =?utf-8?q?x?= "], ["😀", "\r\n\0\"\\"], ["number", "1"], ["__proto__", "own"], ["empty", ""]],
      [["content-disposition", 'attachment; filename="é"'], ["content-encoding", "gzip"], ["content-language", "kept"], ["content-type", "text/x;  a=b"], ["expires", "Sun, 09 Sep 2001 01:46:40 GMT"]],
      1e12,
    ],
  ],

  "a value with a wrong checksum, or a stream that fails, replaces nothing": [
    async (bucket, { outcome, pattern, streamOf }) => {
      await bucket.put("k", "kept");
      const [bytes, md5] = [pattern(700000), "0".repeat(32)];
      const small = await outcome(() => bucket.put("k", "abc", { md5 }));
      const failures = [
        await outcome(() => bucket.put("k", bytes, { sha512: new ArrayBuffer(64) })),
        await outcome(() => bucket.put("k", streamOf(bytes, 100000), { md5 })),
        await outcome(() => bucket.put("k", streamOf(bytes, 100000, { size: 700001 }))),
        await outcome(() => bucket.put("k", streamOf(bytes, 100000, { size: 800000, end: (writer) => writer.abort(new Error("cut")) }))),
      ];
      return [small, failures.map((text) => /\(10037\)$|^TypeError|cut$/.exec(text)?.[0]), await (await bucket.get("k")).text()];
    },
    [
      `Error: put: The MD5 checksum you specified did not match what we received.\nYou provided a MD5 checksum with value: ${"0".repeat(32)}\nActual MD5 was: ${MD5_OF_ABC} (10037)`,
      ["(10037)", "(10037)", "TypeError", "cut"],
      "kept",
    ],
  ],

  "bad arguments and Cloudflare's limits are refused by name": [
    async (bucket, { outcome }) => {
      const long = "é".repeat(513);
      const calls = [
        () => bucket.head(long),
        () => bucket.put(long, ""),
        () => bucket.delete(["a", long]),
        () => bucket.put("k", "", { customMetadata: { a: "x".repeat(8192) } }),
        () => bucket.put("k", new ReadableStream()),
        () => bucket.put("k", { a: 1 }),
        () => bucket.put("k", "", { md5: "00" }),
        () => bucket.put("k", "", { sha1: new Uint8Array(3) }),
        () => bucket.put("k", "", { md5: "0".repeat(32), sha1: "0".repeat(40) }),
        () => bucket.list({ limit: 0 }),
        () => bucket.list({ limit: 1001 }),
        () => bucket.list({ include: ["size"] }),
        () => bucket.list({ prefix: 1 }),
        () => bucket.get(),
        () => bucket.resumeMultipartUpload("k", "id").uploadPart(10001, ""),
      ];
      return Promise.all(calls.map(outcome));
    },
    [
      `Error: head: ${BAD_NAME}`,
      `Error: put: ${BAD_NAME}`,
      `Error: delete: ${BAD_NAME}`,
      "Error: put: Your metadata headers exceed the maximum allowed metadata size. (10012)",
      "TypeError: Provided readable stream must have a known length (request/response body or readable half of FixedLengthStream)",
      "TypeError: Failed to execute 'put' on 'R2Bucket': parameter 2 is not of type 'JsReadableStream or ArrayBuffer or ArrayBufferView or string or Blob'.",
      "TypeError: MD5 is 32 hex characters, not 2",
      "TypeError: SHA-1 is 20 bytes, not 3",
      "TypeError: You cannot specify multiple hashing algorithms.",
      "Error: list: MaxKeys params must be positive integer <= 1000. (10022)",
      "Error: list: MaxKeys params must be positive integer <= 1000. (10022)",
      "RangeError: Unsupported include value size",
      "TypeError: Incorrect type for the 'prefix' field on 'ListOptions': the provided value is not of type 'string'.",
      "TypeError: Failed to execute 'get' on 'R2Bucket': parameter 1 is not of type 'string'.",
      "TypeError: Part number must be between 1 and 10000 (inclusive). Actual value was: 10001",
    ],
  ],

  "what weft cannot honour, or Cloudflare would refuse, is refused by name": [
    async (bucket, { outcome }) => {
      const ssecKey = "0".repeat(64);
      const calls = [() => bucket.put("k", "", { ssecKey }), () => bucket.get("k", { ssecKey }), () => bucket.createMultipartUpload("k", { ssecKey }), () => bucket.put("k", "", { storageClass: "Glacier" }), () => bucket.delete(Array(1001).fill("k")), () => bucket.put("k", new FixedLengthStream(5 * 1024 ** 3).readable)];
      return Promise.all(calls.map(outcome));
    },
    [
      ...Array(3).fill("TypeError: ssecKey is not supported; encrypt the value with crypto.subtle before it is stored"),
      "Error: put: The storage class must be Standard or InfrequentAccess. (10029)",
      "Error: delete: The number of keys in the request must be at most 1000. (10029)",
      "Error: put: Your proposed upload exceeds the maximum allowed object size. (100100)",
    ],
  ],

  "any text is a key of its own, and keys are listed in the order of their bytes": [
    async (bucket, { keys }) => {
      const long = "x".repeat(199);
      const sorted = ["", "\0", "\0a", "\t\r\n", " ", "!", "%", "%2e%2e%2f", "%41", "+", "-", ".", "..", "../../other/k", "./a", "/", "//a", "0", "<&>", "?a=b#c", "A", "\\..\\", "_", "a", "a\0b", "a.b", "a/", "a//b", "a/b", "a0", "e\u0301", long, `${long}-`, `${long}/a`, `${long}x`, `${long}x-`, `${long}xa`, `${long}y`, "~", "\x7f", "é", "\ufeff", "\uffff", "😀"];
      await Promise.all(sorted.map((key) => bucket.put(key, JSON.stringify(key))));
      const read = await Promise.all(sorted.map(async (key) => (await bucket.get(key)).json()));
      const paged = [];
      for (let page, cursor; !page || page.truncated; cursor = page.cursor) paged.push(...keys((page = await bucket.list({ limit: 1, cursor }))));
      const differences = [read, keys(await bucket.list()), paged].map((found) => JSON.stringify(found) === JSON.stringify(sorted) || found);
      await bucket.delete(sorted.filter((key) => key !== "a"));
      return [differences, keys(await bucket.list())];
    },
    [[true, true, true], ["a"]],
  ],

  "a delimiter of any length folds keys, and a prefix counts once towards the limit": [
    async (bucket, { keys }) => {
      await Promise.all(["a", "b/1", "b/2", "b/3", "b0", "c--1", "c--2--x", "c-3", "d/é/1", "d/é/2", "e"].map((key) => bucket.put(key, "")));
      const pages = [];
      for (let page, cursor; !page || page.truncated; cursor = page.cursor) pages.push(keys((page = await bucket.list({ delimiter: "/", limit: 2, cursor }))));
      const lists = [{ prefix: "c", delimiter: "--" }, { prefix: "d/", delimiter: "é" }, { delimiter: "/", startAfter: "b/1", limit: 1 }, { prefix: "b/", startAfter: "a" }, { prefix: "b/", startAfter: "c" }, { cursor: "nonsense" }];
      return [pages, await Promise.all(lists.map(async (options) => keys(await bucket.list(options)))), Object.keys(await bucket.list({ limit: 11 }))];
    },
    [
      [["a", "[b/]"], ["b0", "c--1"], ["c--2--x", "c-3"], ["e", "[d/]"]],
      [["c-3", "[c--]"], ["[d/é]"], ["b0"], ["b/1", "b/2", "b/3"], [], []],
      ["objects", "truncated", "cursor", "delimitedPrefixes"],
    ],
  ],

  "of a cursor and startAfter, the later counts": [
    async (bucket, { keys }) => {
      for (const key of "abcd") await bucket.put(key, "");
      const { cursor } = await bucket.list({ limit: 2 });
      return [keys(await bucket.list({ cursor, startAfter: "a" })), keys(await bucket.list({ cursor, startAfter: "c" }))];
    },
    [["c", "d"], ["d"]],
  ],

  "a listing has the metadata that it asks for": [
    async (bucket) => {
      await bucket.put("k", "", { httpMetadata: { contentType: "a/b" }, customMetadata: { c: "d" } });
      const lists = await Promise.all([undefined, ["httpMetadata"], ["customMetadata"]].map((include) => bucket.list({ include })));
      return lists.map(({ objects: [{ httpMetadata, customMetadata }] }) => [httpMetadata, customMetadata]);
    },
    [[{}, {}], [{ contentType: "a/b" }, {}], [{}, { c: "d" }]],
  ],

  "an upload becomes the parts that are chosen, by R2's rules": [
    async (bucket, { MiB, outcome, pattern, same, streamOf }) => {
      const bytes = pattern(10 * MiB + 9);
      const { uploadId } = await bucket.createMultipartUpload("k", { customMetadata: { a: "b" } });
      const upload = bucket.resumeMultipartUpload("k", uploadId);
      await upload.uploadPart(9, "replaced");
      const values = { 2: bytes.subarray(0, 5 * MiB), 4: streamOf(bytes.subarray(5 * MiB, 10 * MiB), MiB), 5: "unused", 7: bytes.subarray(0, 5 * MiB + 1), 9: bytes.subarray(10 * MiB) };
      const [first, second, unused, larger, last] = await Promise.all(Object.entries(values).map(([number, value]) => upload.uploadPart(Number(number), value)));
      const refusals = [];
      for (const parts of [[first, { ...last, partNumber: 8 }], [unused, last], [first, larger], [first, first]]) refusals.push(await outcome(() => upload.complete(parts)));
      const { size, etag, customMetadata, checksums } = await upload.complete([second, first, last]);
      const seams = await bucket.get("k", { range: { offset: 5 * MiB - 1, length: 5 * MiB + 3 } });
      const whole = [await same(await bucket.get("k"), bytes), await same(seams, bytes.subarray(5 * MiB - 1, 10 * MiB + 2))];
      return [refusals, size, etag.slice(32), customMetadata, checksums, whole, await outcome(() => upload.abort()), (await bucket.head("k")).size];
    },
    [
      [
        "Error: completeMultipartUpload: One or more of the specified parts could not be found. (10025)",
        "Error: completeMultipartUpload: Your proposed upload is smaller than the minimum allowed object size. (10011)",
        "Error: completeMultipartUpload: There was a problem with the multipart upload. (10048)",
        "Error: completeMultipartUpload: We encountered an internal error. Please try again. (10001)",
      ],
      10485769, "-3", { a: "b" }, {}, [true, true], "nothing", 10485769,
    ],
  ],

  "an upload is found only by its own key and identifier, until it is aborted": [
    async (bucket, { outcome }) => {
      const upload = await bucket.createMultipartUpload("k");
      const others = [["other", upload.uploadId], ["k", "nonsense"], ["k", ""], ["k", `${upload.uploadId}/../x`]].map((names) => bucket.resumeMultipartUpload(...names));
      const refusals = await Promise.all(others.map((other) => outcome(() => other.uploadPart(1, "x"))));
      for (const other of others) await other.abort();
      const { partNumber } = await upload.uploadPart(1, "x");
      await upload.abort();
      return [refusals, partNumber, await outcome(() => upload.uploadPart(1, "x"))];
    },
    [Array(4).fill(`Error: uploadPart: ${NO_UPLOAD}`), 1, `Error: uploadPart: ${NO_UPLOAD}`],
  ],
};
