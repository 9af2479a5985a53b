/* Reading a cron expression, and matching it against the calendar. */
#include "host/config/cron.h"

#include <ctype.h>

#include "lib/civil.h"
#include "lib/compiler.h"

#define NAME_LEN 3
#define DAYS_PER_WEEK 7
/* Longer runs of digits count as this, which is out of every range. */
#define TOO_LARGE 1000

enum {
	SUNDAY = 1,
	SATURDAY = 7
};

/* @names has three letters for each value. */
static const struct field {
	const char *what;
	int low, high;
	const char *names, *range;
} fields[CRON_FIELDS] = {
	[CRON_MINUTE] = { "minute", 0, 59, "", "from 0 to 59" },
	[CRON_HOUR] = { "hour", 0, 23, "", "from 0 to 23" },
	[CRON_DAY] = { "day of the month", 1, 31, "", "from 1 to 31" },
	[CRON_MONTH] = { "month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec",
			 "from 1 to 12, or from JAN to DEC" },
	[CRON_WEEKDAY] = { "weekday", SUNDAY, SATURDAY, "sunmontuewedthufrisat",
			   "from 1 (Sunday) to 7, or from SUN to SAT" },
};

/* What is left of one field. */
struct scanner {
	const struct field *field;
	const char *at, *end;
	struct weft_buf *why;
};

static bool take(struct scanner *scanner, char wanted)
{
	if (scanner->at == scanner->end || toupper((unsigned char)*scanner->at) != wanted)
		return false;
	scanner->at++;
	return true;
}

/* Return: -1 if no digit comes next. */
static int take_number(struct scanner *scanner)
{
	int number = -1;

	for (; scanner->at < scanner->end && isdigit((unsigned char)*scanner->at); scanner->at++)
		number = min(max(number, 0) * 10 + *scanner->at - '0', TOO_LARGE);
	return number;
}

/* This and the next return -1 once they have said why. */
static int take_value(struct scanner *scanner)
{
	const struct field *field = scanner->field;
	int value = take_number(scanner);

	if (value >= field->low && value <= field->high)
		return value;
	for (const char *name = field->names; value < 0 && *name; name += NAME_LEN) {
		if (scanner->end - scanner->at < NAME_LEN ||
		    strncasecmp(scanner->at, name, NAME_LEN) != 0)
			continue;
		scanner->at += NAME_LEN;
		return field->low + (int)(name - field->names) / NAME_LEN;
	}
	weft_buf_printf(scanner->why, "the %s must be %s", field->what, field->range);
	return -1;
}

static int take_count(struct scanner *scanner, char after, int most)
{
	int count = take_number(scanner);

	if (count >= 1 && count <= most)
		return count;
	weft_buf_printf(scanner->why, "in the %s, the number after '%c' must be from 1 to %d",
			scanner->field->what, after, most);
	return -1;
}

/* A value, a range or a star, perhaps with a step. A range may wrap around, as FRI-MON does. */
static bool take_item(struct scanner *scanner, uint64_t *values)
{
	const struct field *field = scanner->field;
	int size = field->high - field->low + 1, step = 1;
	bool star = take(scanner, '*');
	int first = star ? field->low : take_value(scanner), last = star ? field->high : first;
	bool ranged = !star && first >= 0 && take(scanner, '-');

	if (ranged)
		last = take_value(scanner);
	if (last < 0)
		return false;
	if (take(scanner, '/')) {
		step = take_count(scanner, '/', size - 1);
		last = ranged ? last : field->high;
	}
	for (int i = 0; step > 0 && i <= (last - first + size) % size; i += step)
		*values |= UINT64_C(1) << (field->low + (first - field->low + i) % size);
	return step > 0;
}

static bool take_list(struct scanner *scanner, uint64_t *values)
{
	do {
		if (!take_item(scanner, values))
			return false;
	} while (take(scanner, ','));
	return true;
}

static bool take_days(struct scanner *scanner, struct cron *cron)
{
	cron->from_end = take(scanner, 'L');
	if (cron->from_end)
		cron->day = take(scanner, '-') ? take_count(scanner, '-', 30) : 0;
	else if (toupper((unsigned char)scanner->end[-1]) == 'W')
		cron->day = take_value(scanner);
	else
		return take_list(scanner, &cron->values[CRON_DAY]);
	cron->nearest = take(scanner, 'W');
	return cron->day >= 0;
}

static bool take_weekdays(struct scanner *scanner, struct cron *cron)
{
	int weekday = SATURDAY;

	/* Unix's Sunday. Beside other numbers it is refused, as those would be a day off. */
	if (scanner->end - scanner->at == 1 && take(scanner, '0')) {
		cron->values[CRON_WEEKDAY] = UINT64_C(1) << SUNDAY;
		return true;
	}
	if (toupper((unsigned char)scanner->end[-1]) != 'L' &&
	    !memchr(scanner->at, '#', scanner->end - scanner->at))
		return take_list(scanner, &cron->values[CRON_WEEKDAY]);
	/* By itself, "L" is the last day of the week. */
	if (!take(scanner, 'L')) {
		weekday = take_value(scanner);
		if (weekday < SUNDAY || weekday > SATURDAY)
			return false;
		if (take(scanner, 'L'))
			cron->nth = CRON_LAST;
		else if (take(scanner, '#') && (cron->nth = take_count(scanner, '#', 5)) < 0)
			return false;
	}
	cron->values[CRON_WEEKDAY] = UINT64_C(1) << weekday;
	return true;
}

static bool take_field(struct cron *cron, enum cron_field index, struct weft_str text,
		       struct weft_buf *why)
{
	struct scanner scanner = { &fields[index], text.data, text.data + text.len, why };

	cron->any[index] = weft_str_equal(text, WEFT_STR("*"));
	if (!(index == CRON_DAY	    ? take_days(&scanner, cron) :
	      index == CRON_WEEKDAY ? take_weekdays(&scanner, cron) :
				      take_list(&scanner, &cron->values[index])))
		return false;
	if (scanner.at != scanner.end)
		weft_buf_printf(why, "the %s cannot go on with '%.*s'", fields[index].what,
				(int)(scanner.end - scanner.at), scanner.at);
	return scanner.at == scanner.end;
}

bool cron_parse(struct cron *cron, struct weft_str text, struct weft_buf *why)
{
	struct weft_str words[CRON_FIELDS];
	size_t count = 0;

	*cron = (struct cron){ 0 };
	if (text.len > CRON_MAX_LEN) {
		weft_buf_printf(why, "it is longer than %d bytes", CRON_MAX_LEN);
		return false;
	}
	for (size_t i = 0; i < text.len; i++) {
		if (text.data[i] != '\t' && (text.data[i] < ' ' || text.data[i] > '~')) {
			weft_buf_puts(why, "it has a character that is not printable ASCII");
			return false;
		}
		cron->text[i] = text.data[i];
	}
	for (const char *at = cron->text; *(at += strspn(at, " \t")); count++) {
		size_t len = strcspn(at, " \t");

		if (count < CRON_FIELDS)
			words[count] = (struct weft_str){ at, len };
		at += len;
	}
	if (count != CRON_FIELDS) {
		weft_buf_puts(why, "it needs five fields: minute, hour, day, month and weekday");
		return false;
	}
	for (enum cron_field index = 0; index < CRON_FIELDS; index++) {
		if (!take_field(cron, index, words[index], why))
			return false;
	}
	return true;
}

static bool lists(const struct cron *cron, enum cron_field index, int value)
{
	return cron->values[index] >> value & 1;
}

static bool matches_day(const struct cron *cron, const struct tm *date, int days)
{
	int day = cron->from_end ? days - cron->day : cron->day, weekday;

	if (!cron->from_end && !cron->nearest)
		return lists(cron, CRON_DAY, date->tm_mday);
	if (day < 1 || day > days)
		return false;
	weekday =
		SUNDAY + (date->tm_wday + day - date->tm_mday + 5 * DAYS_PER_WEEK) % DAYS_PER_WEEK;
	/* The nearest weekday is never in another month. */
	if (cron->nearest && weekday == SATURDAY)
		day += day == 1 ? 2 : -1;
	else if (cron->nearest && weekday == SUNDAY)
		day += day == days ? -2 : 1;
	return day == date->tm_mday;
}

static bool matches_weekday(const struct cron *cron, const struct tm *date, int days)
{
	if (!lists(cron, CRON_WEEKDAY, SUNDAY + date->tm_wday))
		return false;
	if (cron->nth == CRON_LAST)
		return date->tm_mday + DAYS_PER_WEEK > days;
	return !cron->nth || cron->nth == (date->tm_mday - 1) / DAYS_PER_WEEK + 1;
}

bool cron_matches(const struct cron *cron, int64_t minute)
{
	struct tm date = civil_time(minute * 60);
	int year = date.tm_year + 1900, month = date.tm_mon + 1;
	int days = (int)(civil_days(year, month + 1) - civil_days(year, month));

	if (!lists(cron, CRON_MINUTE, date.tm_min) || !lists(cron, CRON_HOUR, date.tm_hour) ||
	    !lists(cron, CRON_MONTH, month))
		return false;
	/* If both kinds of day are restricted, either will do. */
	if (cron->any[CRON_DAY] || cron->any[CRON_WEEKDAY])
		return matches_day(cron, &date, days) && matches_weekday(cron, &date, days);
	return matches_day(cron, &date, days) || matches_weekday(cron, &date, days);
}
