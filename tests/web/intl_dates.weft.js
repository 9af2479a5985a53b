// Zones whose rules have changed since ICU 72, and Canadian dates. It needs tzdata 2025b or later.
import { test, assert } from "../harness.js";

const [JANUARY, JULY] = [Date.UTC(2025, 0, 15, 12), Date.UTC(2025, 6, 15, 12)];
const clock = (timeZone, timeZoneName) => new Intl.DateTimeFormat("en", { hour: "numeric", hourCycle: "h23", timeZone, timeZoneName });
const resolved = (timeZone) => clock(timeZone).resolvedOptions().timeZone;

test("a zone's name fits its real offset", () => {
  const seasons = (zone, style) => [JANUARY, JULY, JANUARY].map(clock(zone, style).format).join("; ");
  assert.equal(seasons("America/Mexico_City", "short"), "06 CST; 06 CST; 06 CST");
  assert.equal(seasons("America/Ciudad_Juarez", "short"), "05 MST; 06 MDT; 05 MST");
  assert.equal(seasons("America/Nuuk", "longOffset"), "10 GMT-02:00; 11 GMT-01:00; 10 GMT-02:00");
  assert.equal(seasons("America/Coyhaique", "short"), "09 GMT-3; 09 GMT-3; 09 GMT-3");
  assert.equal(clock("America/Chihuahua", "long").format(JULY), "06 Central Standard Time");
  assert.equal(clock("Africa/Cairo", "long").format(JULY), "15 Eastern European Summer Time");
  assert.equal([JANUARY, JULY].map(clock("Europe/Dublin", "long").format), ["12 Greenwich Mean Time", "13 Irish Standard Time"]);
  assert.match(clock("America/Chihuahua", "longGeneric").format(JULY), /^06 (GMT-06:00|Central Standard Time)$/);
  assert.equal(clock("America/New_York", "longGeneric").format(JULY), "08 Eastern Time");
  assert.equal(clock("Asia/Almaty", "short").formatToParts(JULY).map(({ type, value }) => `${type}:${value}`), ["hour:17", "literal: ", "timeZoneName:GMT+5"]);
});

test("each end of a range has its own offset and name", () => {
  const range = (timeZone, from, to) => clock(timeZone, "short").formatRange(from, to);
  assert.equal(range("America/Ciudad_Juarez", JANUARY, JULY), "1/15/2025, 05 MST – 7/15/2025, 06 MDT");
  assert.equal(range("America/Nuuk", JANUARY, JULY), "1/15/2025, 10 GMT-2 – 7/15/2025, 11 GMT-1");
  assert.equal(range("America/Mexico_City", JANUARY, JULY), "1/15/2025, 06 CST – 7/15/2025, 06 CST");
  assert.equal(range("Africa/Cairo", Date.UTC(2025, 9, 30, 18), Date.UTC(2025, 9, 30, 21)), "21 – 23 GMT+2");
  assert.equal(clock("America/Nuuk").formatRange(JANUARY, JULY), "1/15/2025, 10 – 7/15/2025, 11");
});

test("the system's zones are listed, and found by any of their names", () => {
  const all = Intl.supportedValuesOf("timeZone");
  assert.equal(all.filter((zone) => /Juarez|Coyhaique|Nipigon|posix/.test(zone)), ["America/Ciudad_Juarez", "America/Coyhaique"]);
  assert.equal(all.map(resolved), all);
  assert.equal(new Intl.Locale("es-CL").getTimeZones(), ["America/Coyhaique", "America/Punta_Arenas", "America/Santiago", "Pacific/Easter"]);
  assert.equal(["america/ciudad_JUAREZ", "US/Eastern", "pst", "etc/gmt", "Zulu", "Etc/GMT+5"].map(resolved), ["America/Ciudad_Juarez", "America/New_York", "America/Los_Angeles", "UTC", "UTC", "Etc/GMT+5"]);
  for (const name of ["", "America", "../zoneinfo/UTC", "/etc/localtime", "localtime", "posix/UTC", "Factory", "Asia/Tokyo\0", "JST-9"]) assert.throws(() => resolved(name), /RangeError: .*is not a time zone/s);
});

test("Canadian English writes numeric dates year first", () => {
  const time = Date.UTC(2025, 5, 7, 9, 5);
  const format = (options) => new Intl.DateTimeFormat("en-CA", { ...options, timeZone: "UTC" });
  const [year, month, day] = Array(3).fill("numeric");
  const forms = [{}, { year: "2-digit", month: "2-digit", day: "2-digit" }, { month, day }, { year, month }, { weekday: "short", year, month, day }, { dateStyle: "short" }, { dateStyle: "short", timeStyle: "short" }, { dateStyle: "medium" }, { month }];
  assert.equal(forms.map((options) => format(options).format(time)), ["2025-06-07", "25-06-07", "06-07", "2025-06", "Sat, 2025-06-07", "2025-06-07", "2025-06-07, 9:05 a.m.", "Jun 7, 2025", "6"]);
  assert.equal(new Date(time).toLocaleString("en-CA-u-ca-iso8601", { timeZone: "UTC" }), "2025-06-07, 9:05:00 a.m.");
  assert.equal(format({ hour: "numeric" }).formatRange(time, time + 864e5), "2025-06-07, 9 a.m.–2025-06-08, 9 a.m.");
  assert.equal(format({}).resolvedOptions().month, "2-digit");
});
