// Sensors' readings in MessagePack: a batch is encoded, and for a summary decoded again.
import { decode, encode } from "@msgpack/msgpack";

const reading = (id) => ({
  id: id * 2654435,
  place: id % 7 ? `room ${id % 13}` : "Küche ☕",
  at: new Date(1.7e12 + id * 1500),
  values: [id / 8, -id, id % 2 === 0, null],
  raw: Uint8Array.of(id, id >> 1, 255),
  limits: { low: -40, high: 1e10 + id },
});

function summary(batch) {
  const places = {};
  for (const { place, values, raw } of batch) places[place] = (places[place] ?? 0) + values[0] + raw[1];
  return { last: batch.at(-1).at, places };
}

export default {
  fetch(request) {
    const { pathname, searchParams } = new URL(request.url);
    const bytes = encode(Array.from({ length: Number(searchParams.get("count")) }, (_, id) => reading(id)));
    if (pathname === "/batch") return new Response(bytes, { headers: { "content-type": "application/vnd.msgpack" } });
    return Response.json({ bytes: bytes.length, ...summary(decode(bytes)) });
  },
};
