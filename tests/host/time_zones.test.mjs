// A server reads its time zones before it locks itself down.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { tempDir } from "../support/weft.mjs";
import { handler, host } from "./support.mjs";

const APP = { "app.js": handler(`const date = new Date(0); return new Response([date.getHours(), date.toLocaleTimeString("sv"), date.toLocaleTimeString("sv", { timeZone: "Asia/Tokyo" })].join());`) };
const zone = (name) => fs.readFileSync(`/usr/share/zoneinfo/${name}`);

test("TZ and TZDIR may name files that the lockdown hides", async (t) => {
  const dir = tempDir(t, { local: zone("Etc/GMT-3"), "zones/Asia/Tokyo": zone("Etc/GMT-5") });
  const server = await host(t, APP, [], { env: { TZ: `${dir}/local`, TZDIR: `${dir}/zones` } });
  assert.equal(await server.get("app"), "200 3,03:00:00,05:00:00");
});

test("a TZ that means nothing is reported, and local time is UTC", async (t) => {
  const server = await host(t, APP, [], { env: { TZ: "Europe/Berln" } });
  await server.logged(/TZ='Europe\/Berln' is neither a zone in \/usr\/share\/zoneinfo nor a POSIX rule/);
  assert.equal(await server.get("app"), "200 0,00:00:00,09:00:00");
});
