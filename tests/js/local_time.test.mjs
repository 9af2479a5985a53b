// Local time in Date and Intl, for each form of TZ. The C library's zdump says what is right.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";
import { run, tempDir } from "../support/weft.mjs";

const SYSTEM = "/usr/share/zoneinfo";
const CHECKER = fs.readFileSync(new URL("clock_changes.js", import.meta.url));

function changesOf(zone, years, env) {
  const lines = years.flatMap((range) => execFileSync("zdump", ["-V", "-c", range, zone], { encoding: "utf8", env: { ...process.env, ...env } }).split("\n").filter(Boolean));
  const states = lines.map((line) => / {2}(\w.*) UT = .* gmtoff=(-?\d+)$/.exec(line)).map(([, time, offset]) => [Date.parse(`${time} UTC`), offset * 1000]);
  return states.flatMap(([time, offset], i) => (i % 2 ? [[time, states[i - 1][1], offset]] : []));
}

async function output(t, source, env) {
  const dir = tempDir(t, { "main.js": source, "clock_changes.js": CHECKER });
  const { stdout, stderr } = await run(["run", `${dir}/main.js`], { env });
  return (stdout + stderr).trim();
}

async function checkChanges(t, TZ, { like = TZ, years = ["1800,2045", "2399,2402"], env } = {}) {
  const changes = changesOf(like, years, env);
  assert.ok(changes.length, `zdump knows ${like}`);
  const source = `import { check } from "./clock_changes.js"; check(${JSON.stringify(changes)});`;
  assert.equal((await output(t, source, { TZ, ...env })).slice(0, 500), `checked ${changes.length}`, TZ);
}

/** A folder of zones that no library has: Berlin has moved, and Atlantis is new. */
function madeUpZones(t) {
  const dir = tempDir(t, { "zone.tab": "# A comment\nGR\t+3624+02524\tEurope/Atlantis\nDE\t+5230+01322\tEurope/Berlin\tmost of it\n" });
  const input = `Rule A 2020 max - Feb lastSun 1:00 0:20 S
Rule A 2020 max - Nov Sat>=8 25:00 0 -
Zone Europe/Atlantis 1:41:36 - LMT 1901
  2:00 A AT%sT
Zone Europe/Berlin 1:00 - CET 2024 Jun
  5:00 - +05\n`;
  execFileSync("/usr/sbin/zic", ["-b", "slim", "-d", dir, "-"], { input });
  return dir;
}

// Among them: half an hour of summer time, a skipped day, changes at midnight, a negative summer
// time, offsets with seconds, rules that are newer than ICU 72, and zones that it does not know or
// would rename to another.
for (const zone of ["America/Los_Angeles", "Australia/Lord_Howe", "Pacific/Apia", "America/Asuncion", "Europe/Dublin", "Africa/Monrovia", "America/Nuuk", "Africa/Cairo", "America/Ciudad_Juarez", "Pacific/Chuuk"])
  test(`every change of the clocks in ${zone} is right`, (t) => checkChanges(t, zone));

test("TZ may name its zone in every way that the C library takes", async (t) => {
  const dir = tempDir(t, { copy: fs.readFileSync(`${SYSTEM}/Asia/Tehran`) });
  fs.symlinkSync(`${SYSTEM}/Asia/Tehran`, `${dir}/link`);
  for (const TZ of [":Asia/Tehran", "posix/Asia/Tehran", `${SYSTEM}/Asia/Tehran`, `:${dir}/link`, `${dir}/copy`]) {
    await checkChanges(t, TZ, { like: "Asia/Tehran", years: ["2015,2030"] });
    assert.equal(await output(t, "console.log(Intl.DateTimeFormat().resolvedOptions().timeZone)", { TZ }), "Asia/Tehran", TZ);
  }
});

test("TZ may be a POSIX rule", async (t) => {
  for (const TZ of ["EST5EDT,M3.2.0,M11.1.0", "NZST-12NZDT,M9.5.0,M4.1.0/3", "<-02>2<-01>,M3.5.0/-1,M10.5.0/0", "AAA-3:30BBB-4:45:10,J60/24,300/1:30"])
    await checkChanges(t, TZ, { years: ["2020,2030", "2099,2102"] });
});

test("a zone with one offset has it for a name, and a TZ that means nothing is UTC", async (t) => {
  const source = `const date = new Date(1752580800000);
    console.log(Intl.DateTimeFormat().resolvedOptions().timeZone, date.getHours(), date.toLocaleTimeString("en-GB", { timeZoneName: "short" }));`;
  const utc = "UTC 12 12:00:00 UTC";
  const expected = { "<+03>-3": "+03:00 15 15:00:00 GMT+3", "UTC+3:30": "-03:30 8 8:30:00 GMT-3:30", "EST5EDT,0/0,J365/25": "Etc/Unknown 8 8:00:00 GMT-4", "": utc, ":": utc, UTC0: utc, "Mars/Base": utc, Europe: utc, "zone.tab": utc, "/dev/zero": utc };
  for (const [TZ, line] of Object.entries(expected)) assert.equal(await output(t, source, { TZ }), line, TZ);
});

test("without TZ, the zone is that of /etc/localtime", async (t) => {
  const source = "console.log(Intl.DateTimeFormat().resolvedOptions().timeZone, new Date(0).getHours(), new Date(0).toLocaleString())";
  assert.equal(await output(t, source, { TZ: undefined }), await output(t, source, { TZ: "/etc/localtime" }));
});

test("the rules hold to the ends of Date's range", async (t) => {
  const source = `console.log(JSON.stringify([new Date(275760, 6, 1, 12), new Date(275760, 8, 12, 20), new Date(275760, 8, 12, 20, 0, 0, 1), new Date(-271821, 3, 19, 19, 3, 58), new Date(-271821, 3, 19, 19, 3, 57)]))`;
  assert.deepEqual(JSON.parse(await output(t, source, { TZ: "America/New_York" })), ["+275760-07-01T16:00:00.000Z", "+275760-09-13T00:00:00.000Z", null, "-271821-04-20T00:00:00.000Z", null]);
});

test("Date and Intl both take their rules from TZDIR", async (t) => {
  const env = { TZDIR: madeUpZones(t) };
  for (const zone of ["Europe/Atlantis", "Europe/Berlin"]) await checkChanges(t, zone, { env });
  const source = `console.log(Intl.supportedValuesOf("timeZone").join(), new Intl.Locale("el-GR").getTimeZones().join(),
    new Date(1752580800000).toLocaleTimeString("en-GB", { timeZone: "europe/berlin", timeZoneName: "long" }))`;
  assert.equal(await output(t, source, env), "Europe/Atlantis,Europe/Berlin,UTC Europe/Atlantis 17:00:00 GMT+05:00");
});
