import { test, assert } from "../harness.js";

const ISSUED = new Date("2024-03-31T22:30:00Z");
const UTC = { timeZone: "UTC" };
const parts = (list) => list.map((part) => Object.values(part).join(":")).join("|");
const number = (value, options, locale = "en") => new Intl.NumberFormat(locale, options).format(value);

test("numbers follow their locale and options", () => {
  assert.equal((1234567.891).toLocaleString("en-IN"), "12,34,567.891");
  assert.equal([1000, 2n ** 64n].toLocaleString("de"), "1.000,18.446.744.073.709.551.616");
  assert.equal(number(-1234.5, { style: "currency", currency: "jpy", currencySign: "accounting" }), "(¥1,235)");
  assert.equal(number(1534000, { notation: "compact", compactDisplay: "long" }), "1.5 million");
  assert.equal(number(0.256, { style: "percent" }), "26%");
  assert.equal(number(50, { style: "unit", unit: "kilometer-per-hour" }), "50 km/h");
  assert.equal(number(1.27, { roundingIncrement: 5, minimumFractionDigits: 2, maximumFractionDigits: 2 }), "1.25");
  assert.equal(number("9007199254740993.5"), "9,007,199,254,740,993.5");
  assert.equal(number(12, {}, "en-u-nu-thai"), "๑๒");
  assert.equal(parts(Intl.NumberFormat("en").formatToParts(-1000.5)), "minusSign:-|integer:1|group:,|integer:000|decimal:.|fraction:5");
  assert.equal(parts(Intl.NumberFormat("en").formatRangeToParts(3, 5)), "integer:3:startRange|literal:–:shared|integer:5:endRange");
});

test("dates follow their locale, zone and hour cycle", () => {
  assert.equal(ISSUED.toLocaleString("en-US", UTC), "3/31/2024, 10:30:00 PM");
  assert.equal(ISSUED.toLocaleDateString("de", { dateStyle: "long", timeZone: "europe/berlin" }), "1. April 2024");
  assert.equal(ISSUED.toLocaleTimeString("en", { timeStyle: "short", hour12: false, timeZone: "+02:00" }), "00:30");
  assert.equal(new Date("1500-03-01T00:00Z").toLocaleDateString("en", UTC), "3/1/1500");
  const format = new Intl.DateTimeFormat("en-GB", { month: "short", day: "numeric", ...UTC });
  assert.equal(parts(format.formatToParts(ISSUED)), "day:31|literal: |month:Mar");
  assert.match(format.formatRange(ISSUED - 864e5, ISSUED), /^30\s?–\s?31 Mar$/);
  assert.equal(new Intl.DateTimeFormat("en", { timeStyle: "short", ...UTC }).formatRange(0, 5e7), "12:00 AM – 1:53 PM");
  assert.equal(format.resolvedOptions(), { locale: "en-GB", calendar: "gregory", numberingSystem: "latn", timeZone: "UTC", month: "short", day: "numeric" });
});

test("a time style gains or loses its day period with the hour cycle", () => {
  const time = (locale, options) => ISSUED.toLocaleTimeString(locale, { ...options, ...UTC });
  assert.equal(time("en", { timeStyle: "medium", hourCycle: "h23" }), "22:30:00");
  assert.equal(time("en-u-hc-h23", { timeStyle: "short" }), "22:30");
  assert.equal(time("en-GB", { timeStyle: "short", hour12: true }), "10:30 pm");
  assert.match(time("en", { hour: "numeric", dayPeriod: "long" }), /^10 (at night|in the evening)$/);
});

test("dates and relative times keep their locale's way with numbers", () => {
  assert.equal(ISSUED.toLocaleDateString("he", { calendar: "hebrew", dateStyle: "long", ...UTC }), "כ״א באדר ב׳ תשפ״ד");
  assert.equal(new Intl.RelativeTimeFormat("es").format(1234, "day"), "dentro de 1234 días");
});

test("strings sort and change case by locale", () => {
  assert.equal(["Zoe", "émile", "adam"].sort((a, b) => a.localeCompare(b)), ["adam", "émile", "Zoe"]);
  assert.equal(["ä".localeCompare("z", "de"), "ä".localeCompare("z", "sv")], [-1, 1]);
  assert.equal(["a10", "a9"].sort(new Intl.Collator("en", { numeric: true }).compare), ["a9", "a10"]);
  assert.equal("a".localeCompare("Á", "en", { sensitivity: "base" }), 0);
  assert.equal(["i".toLocaleUpperCase("tr"), "I".toLocaleLowerCase()], ["İ", "i"]);
});

test("plurals, relative times, lists, segments and names", () => {
  assert.equal([1, 2, 3, 11].map((n) => new Intl.PluralRules("en", { type: "ordinal" }).select(n)), ["one", "two", "few", "other"]);
  const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
  assert.equal([relative.format(-1, "day"), parts(relative.formatToParts(3, "days"))], ["yesterday", "literal:in |integer:3:day|literal: days"]);
  assert.equal(parts(new Intl.ListFormat("en", { type: "disjunction" }).formatToParts(["a", "b"])), "element:a|literal: or |element:b");
  assert.equal(Array.from(new Intl.Segmenter().segment("🇫🇷e\u0301"), (each) => each.segment), ["🇫🇷", "e\u0301"]);
  const regions = new Intl.DisplayNames("fr", { type: "region" });
  assert.equal([regions.of("de"), regions.of("QQ")], ["Allemagne", "QQ"]);
});

test("tags are canonicalised and matched", () => {
  assert.equal(Intl.getCanonicalLocales(["EN-us", "en-US", "iw-u-nu-latn-kn-true"]), ["en-US", "he-u-kn-nu-latn"]);
  assert.equal(Intl.NumberFormat.supportedLocalesOf(["zh-TW", "xx"]), ["zh-TW"]);
  assert.equal(`${new Intl.Locale("zh-TW").maximize()} ${new Intl.Locale("en-Latn-US").minimize()}`, "zh-Hant-TW en");
  assert.equal(new Intl.Locale("de-DE").getWeekInfo(), { firstDay: 1, weekend: [6, 7] });
});

test("bad options and oversized input are refused with the cause", () => {
  assert.throws(() => number(1, {}, "en_US"), /RangeError: 'en_US' is not a valid language tag/);
  assert.throws(() => number(1, { style: "currency" }), /TypeError: .*needs a currency/);
  assert.throws(() => ISSUED.toLocaleString("en", { timeZone: "Mars/Base" }), /'Mars\/Base' is not a time zone/);
  assert.throws(() => number(10n ** 10000n), /at most 10000 digits/);
  assert.throws(() => "a".repeat(2 ** 20 + 1).localeCompare("a"), /at most 1048576 characters/);
  assert.throws(() => new Intl.ListFormat().format(Array(10001).fill("a")), /at most 10000 items/);
});

test("durations are lists of units, or clocks", () => {
  const format = (duration, options, locale = "en") => new Intl.DurationFormat(locale, options).format(duration);
  assert.equal(format({ days: 1, hours: 2, minutes: 0, seconds: 3 }), "1 day, 2 hr, 3 sec");
  assert.equal(format({ hours: 1, minutes: 46 }, { style: "long" }, "de"), "1 Stunde, 46 Minuten");
  assert.equal(format({ days: 2, seconds: 5, milliseconds: 1250 }, { style: "digital" }), "2 days, 0:00:06.25");
  assert.equal(format({ minutes: -5 }, { style: "digital" }, "fi"), "−0.05.00");
  assert.equal(format({ seconds: 2 ** 53 - 1, nanoseconds: 999999999 }, { milliseconds: "numeric", fractionalDigits: 2 }), "9,007,199,254,740,991.99 sec");
  assert.equal(parts(new Intl.DurationFormat("en", { minutes: "numeric" }).formatToParts({ minutes: 1 })), "integer:1:minute|literal::|integer:00:second");
  assert.throws(() => format({ hours: 1, minutes: -1 }), /RangeError: .*one sign/);
  assert.throws(() => format({ hours: 1.5 }), /RangeError: .*hours must be an integer/);
  assert.throws(() => format({}, { hours: "numeric", minutes: "long" }), /RangeError: minutes must be numeric/);
  assert.throws(() => format({ hour: 1 }), /TypeError: a duration needs/);
});
