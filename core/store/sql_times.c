/*
 * The modifier 'subsec' and strftime()'s newer letters, to which SQLite 3.40 answers NULL. Schemas often
 * have them in a default. A connection gets these functions only once its SQL is seen to need them.
 */
#include <math.h>

#include "lib/civil.h"
#include "store/sql_guard.h"

#define UNIX_EPOCH_DAY 2440587.5
/* Those that stand for several older ones, and those that we work out. */
#define SHORT_LETTERS "FTR"
#define OWN_LETTERS "eGgIklPpUuV"

bool sql_needs_times(const char *at, const char *end)
{
	bool formats = false;

	if (sqlite3_libversion_number() >= 3046000)
		return false;
	for (; at < end; at++) {
		formats |= (*at | 0x20) == 's' && !strncasecmp(at, "strftime", strlen("strftime"));
		if ((*at == '\'' && !strncasecmp(at + 1, "subsec", strlen("subsec"))) ||
		    (formats && *at == '%' && at[1] && strchr(SHORT_LETTERS OWN_LETTERS, at[1])))
			return true;
	}
	return false;
}

static double unix_time(sqlite3_value *julian_day)
{
	return round((sqlite3_value_double(julian_day) - UNIX_EPOCH_DAY) * 86400000) / 1000;
}

static void give_unix_time(sqlite3_context *call, sqlite3_value *julian_day)
{
	sqlite3_result_double(call, unix_time(julian_day));
}

static void give_unix_text(sqlite3_context *call, sqlite3_value *julian_day)
{
	char text[32];

	sqlite3_snprintf(sizeof(text), text, "%.3f", unix_time(julian_day));
	sqlite3_result_text(call, text, -1, SQLITE_TRANSIENT);
}

/* As in SQLite, it is the same for all of one step of a statement. */
static void put_now(char *text, int size)
{
	struct sql_guard *guard = sql_current_guard();
	struct tm now;

	if (!guard->now_ms)
		guard->now_ms = (int64_t)(weft_clock_read(CLOCK_REALTIME) / WEFT_MSEC);
	now = civil_time(guard->now_ms / 1000);
	sqlite3_snprintf(size, text, "%04d-%02d-%02d %02d:%02d:%02d.%03d", now.tm_year + 1900,
			 now.tm_mon + 1, now.tm_mday, now.tm_hour, now.tm_min, now.tm_sec,
			 (int)(guard->now_ms % 1000));
}

static void put_field(sqlite3_str *out, char letter, int64_t seconds)
{
	struct tm time = civil_time(seconds);
	int weekday = time.tm_wday ?: 7, hour = time.tm_hour % 12 ?: 12;
	/* By ISO 8601, a week belongs to the year of its Thursday. */
	struct tm thursday = civil_time(seconds + (int64_t)(4 - weekday) * SECONDS_PER_DAY);
	const struct {
		const char *format;
		int value;
	} fields[] = {
		['e' - 'A'] = { "%2d", time.tm_mday },
		['G' - 'A'] = { "%04d", thursday.tm_year + 1900 },
		['g' - 'A'] = { "%02d", (thursday.tm_year + 1900) % 100 },
		['I' - 'A'] = { "%02d", hour },
		['k' - 'A'] = { "%2d", time.tm_hour },
		['l' - 'A'] = { "%2d", hour },
		['P' - 'A'] = { "%cm", time.tm_hour < 12 ? 'a' : 'p' },
		['p' - 'A'] = { "%cM", time.tm_hour < 12 ? 'A' : 'P' },
		['U' - 'A'] = { "%02d", (time.tm_yday - time.tm_wday + 7) / 7 },
		['u' - 'A'] = { "%d", weekday },
		['V' - 'A'] = { "%02d", thursday.tm_yday / 7 + 1 },
	};

	sqlite3_str_appendf(out, fields[letter - 'A'].format, fields[letter - 'A'].value);
}

static void note_time(sqlite3_context *call, sqlite3_value *seconds)
{
	sql_current_guard()->time = sqlite3_value_int64(seconds);
	sql_current_guard()->timed = true;
}

/* Return: false if the time after @loan's format is no time, or @call has failed. */
static bool find_time(sqlite3_context *call, const struct sql_loan *loan)
{
	struct sql_guard *guard = sql_current_guard();

	if (!guard->timed)
		sql_borrow(call,
			   &(struct sql_loan){ "unixepoch(", loan->count - 1, loan->values + 1,
					       loan->texts + 1, note_time });
	return guard->timed;
}

/* Return: text for sqlite3_free(), or NULL if @call has its answer. */
static char *spell_out(sqlite3_context *call, const struct sql_loan *loan, const char *format)
{
	static const char *const spellings[] = { "%Y-%m-%d", "%H:%M:%S", "%H:%M" };
	static const char letters[] = SHORT_LETTERS OWN_LETTERS;
	struct sql_guard *guard = sql_current_guard();
	sqlite3_str *out = sqlite3_str_new(NULL);
	char *text;

	guard->timed = false;
	for (int len; *format; format += len) {
		const char *letter;

		len = format[0] == '%' && format[1] ? 2 : 1;
		letter = len == 2 ? strchr(letters, format[1]) : NULL;
		if (!letter) {
			sqlite3_str_append(out, format, len);
		} else if (letter < letters + ARRAY_SIZE(spellings)) {
			sqlite3_str_appendall(out, spellings[letter - letters]);
		} else if (find_time(call, loan)) {
			put_field(out, *letter, guard->time);
		} else {
			sqlite3_free(sqlite3_str_finish(out));
			return NULL;
		}
	}
	text = sqlite3_str_finish(out);
	if (!text)
		sqlite3_result_error_nomem(call);
	return text;
}

/* @loan begins with a format. */
static void borrow_formatted(sqlite3_context *call, struct sql_loan *loan, bool fine)
{
	const char *format = (const char *)sqlite3_value_text(loan->values[0]) ?: "";
	char *spelled = NULL;

	if (fine && !strcmp(format, "%s")) {
		*loan = (struct sql_loan){ "julianday(", loan->count - 1, loan->values + 1,
					   loan->texts + 1, give_unix_text };
	} else if (*format) {
		loan->texts[0] = spelled = spell_out(call, loan, format);
		loan->values[0] = NULL;
		if (!spelled)
			return;
	}
	sql_borrow(call, loan);
	sqlite3_free(spelled);
}

/**
 * struct time_function
 * @plain: what it borrows without the modifier; with that, it has @give answer with what @fine gives
 * @first: which argument is the time; before that comes a format
 */
struct time_function {
	const char *name, *plain, *fine;
	void (*give)(sqlite3_context *call, sqlite3_value *value);
	int first;
};

static bool is_word(sqlite3_value *value, const char *word)
{
	return sqlite3_value_type(value) == SQLITE_TEXT &&
	       !sqlite3_stricmp((const char *)sqlite3_value_text(value), word);
}

static void call_time_function(sqlite3_context *call, int count, sqlite3_value **values)
{
	const struct time_function *function = sqlite3_user_data(call);
	sqlite3_value *kept[SQL_MAX_ARGUMENTS + 1] = { NULL };
	char now[32];
	struct sql_loan loan = { function->plain, 0, kept, (const char *[]){ now, now }, NULL };
	bool fine = false;

	if (count < function->first)
		return;
	for (int i = 0; i < count; i++) {
		bool subsec = i >= function->first &&
			      (is_word(values[i], "subsec") || is_word(values[i], "subsecond"));

		fine |= subsec;
		if (i == function->first && (subsec || is_word(values[i], "now")))
			loan.count++;
		else if (!subsec)
			kept[loan.count++] = values[i];
	}
	loan.count += loan.count == function->first;
	if (!kept[function->first])
		put_now(now, sizeof(now));
	if (fine && function->fine) {
		loan.opening = function->fine;
		loan.give = function->give;
	}
	if (function->first)
		borrow_formatted(call, &loan, fine);
	else
		sql_borrow(call, &loan);
}

int sql_add_times(struct sql_guard *guard)
{
	static const struct time_function functions[] = {
		{ "unixepoch", "unixepoch(", "julianday(", give_unix_time, 0 },
		{ "datetime", "datetime(", "strftime('%Y-%m-%d %H:%M:%f',", NULL, 0 },
		{ "time", "time(", "strftime('%H:%M:%f',", NULL, 0 },
		{ "date", "date(", NULL, NULL, 0 },
		{ "julianday", "julianday(", NULL, NULL, 0 },
		{ "strftime", "strftime(", NULL, NULL, 1 },
	};
	/* While a statement is running, SQLite lets a function be hidden only under another encoding. */
	int flags = SQL_PURE - SQLITE_UTF8 + SQLITE_UTF16LE, code = SQLITE_OK;

	for (size_t i = 0; !code && i < ARRAY_SIZE(functions); i++)
		code = sqlite3_create_function(guard->database->sql, functions[i].name, -1, flags,
					       (void *)&functions[i], call_time_function, NULL,
					       NULL);
	guard->has_times = !code;
	return code;
}
