// Prints each way in which Date or Intl is wrong about a change of the local zone's clocks.
// A change is its time, and the offsets before and after it, in milliseconds.
const pad = (number) => `${number}`.padStart(2, "0");
const utcFields = (date) => [date.getUTCFullYear(), date.getUTCMonth(), date.getUTCDate(), date.getUTCHours(), date.getUTCMinutes(), date.getUTCSeconds(), date.getUTCMilliseconds()];
const localFields = (date) => [date.getFullYear(), date.getMonth(), date.getDate(), date.getHours(), date.getMinutes(), date.getSeconds(), date.getMilliseconds()];

export function check(changes) {
  const options = { dateStyle: "short", timeStyle: "medium" };
  const local = new Intl.DateTimeFormat("sv", options);
  const named = new Intl.DateTimeFormat("sv", { ...options, timeZone: local.resolvedOptions().timeZone });
  const expect = (what, got, wanted) => `${got}` === `${wanted}` || console.log(`${what}: ${got}, not ${wanted}`);

  function checkInstant(time, offset) {
    const [date, wall] = [new Date(time), new Date(time + offset)];
    const minutes = Math.trunc(offset / 60000);
    const [day, clock] = wall.toISOString().slice(0, 19).split("T");
    expect(`fields of ${time}`, localFields(date), utcFields(wall));
    expect(`offset of ${time}`, date.getTimezoneOffset(), -minutes);
    expect(`text of ${time}`, date.toTimeString().slice(0, 17), `${clock} GMT${minutes < 0 ? "-" : "+"}${pad(Math.trunc(Math.abs(minutes) / 60))}${pad(Math.abs(minutes) % 60)}`);
    for (const format of [local, named]) expect(`Intl at ${time}`, format.format(time), `${day} ${clock}`);
  }

  function checkWallTime(wall, offset) {
    const fields = utcFields(new Date(wall));
    const text = new Date(wall).toISOString().slice(0, -1);
    const set = new Date(wall - 10 * 864e5 - offset);
    // Hours past 24 reach the day too, with no stop at another local time.
    const days = (Date.UTC(...fields.slice(0, 3)) - Date.UTC(...localFields(set).slice(0, 3))) / 864e5;
    set.setHours(24 * days + fields[3], ...fields.slice(4));
    expect(text, [+new Date(...fields), Date.parse(text), Date.parse(text.replace("T", " ")), +set], Array(4).fill(wall - offset));
  }

  for (const [time, before, after] of changes) {
    checkInstant(time - 1, before);
    checkInstant(time, after);
    // A wall time that is skipped or repeated is read with the offset before the change.
    const [first, end] = [time + Math.min(before, after), time + Math.max(before, after)];
    for (const wall of [first - 1, first, end - 1]) checkWallTime(wall, before);
    checkWallTime(end, after);
  }
  console.log(`checked ${changes.length}`);
}
