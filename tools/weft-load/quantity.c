/* Counts and times, with fio's units. */
#include <weft/io.h>

#include "job.h"
#include "scan.h"

#define MAX_COUNT 1e15
#define MAX_TIME (3650 * 86400 * WEFT_SEC)
#define MAX_BRACKETS 16

struct unit {
	const char *names;
	uint64_t size;
};

/* clang-format off */
/* As in fio, and against the standards, it is "kib" that means a thousand. */
static const struct unit count_units[] = {
	{ "k kb ki", KIB }, { "m mb mi", MIB }, { "g gb gi", KIB * MIB },
	{ "kib", 1000 }, { "mib", 1000000 }, { "gib", 1000000000 },
	{},
};

static const struct unit time_units[] = {
	{ "ns nsec", 1 }, { "us usec", WEFT_USEC }, { "ms msec", WEFT_MSEC }, { "s sec", WEFT_SEC },
	{ "m min", 60 * WEFT_SEC }, { "h", 3600 * WEFT_SEC }, { "d", 86400 * WEFT_SEC },
	{},
};
/* clang-format on */

/* @bare is the size of a number that has no unit. Return: NaN if there is no such quantity. */
static double take_quantity(const char **text, const struct unit *units, uint64_t bare)
{
	struct weft_str name = {};
	double number;

	if (!take_number(text, &number))
		return NAN;
	for (name.data = *text; isalpha((unsigned char)name.data[name.len]);)
		name.len++;
	if (!name.len)
		return number * (double)bare;
	*text = skip_spaces(*text + name.len);
	while (units->names && !is_among(name, units->names))
		units++;
	return units->names ? number * (double)units->size : NAN;
}

/* Arithmetic, for the likes of numjobs=$ncpus*2. A fault gives NaN, which no later step loses. */
static double take_sum(const char **text, unsigned int depth);

static double take_factor(const char **text, unsigned int depth)
{
	double value;

	if (depth == MAX_BRACKETS || !take_word(text, "("))
		return take_quantity(text, count_units, 1);
	value = take_sum(text, depth + 1);
	return take_word(text, ")") ? value : NAN;
}

static double take_product(const char **text, unsigned int depth)
{
	double value = take_factor(text, depth), divisor;

	for (;;) {
		if (take_word(text, "*")) {
			value *= take_factor(text, depth);
		} else if (take_word(text, "/")) {
			divisor = take_factor(text, depth);
			value = divisor != 0 ? trunc(value / divisor) : NAN;
		} else {
			return value;
		}
	}
}

static double take_sum(const char **text, unsigned int depth)
{
	double value = take_product(text, depth);

	for (;;) {
		if (take_word(text, "+"))
			value += take_product(text, depth);
		else if (take_word(text, "-"))
			value -= take_product(text, depth);
		else
			return value;
	}
}

int parse_count(void *field, const char *text, struct weft_buf *why)
{
	double value = take_sum(&text, 0);

	if (*text || !(value >= 0 && value <= MAX_COUNT) || value != floor(value))
		return expected(why, "a whole number, which may end in k, m or g (powers of 1024)");
	*(uint64_t *)field = (uint64_t)value;
	return 0;
}

/* A double would not hold all 64 bits. */
int parse_seed(void *field, const char *text, struct weft_buf *why)
{
	char *end;

	errno = 0;
	*(uint64_t *)field = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || errno)
		return expected(why, "a whole number of at most 64 bits");
	return 0;
}

/* @rest is what followed the time. */
static int store_time(uint64_t *field, double ns, const char *rest, struct weft_buf *why)
{
	if (isnan(ns) || *rest)
		return expected(why, "a time such as 30s; the units are us, ms, s, m, h and d");
	if (ns > (double)MAX_TIME)
		return expected(why, "a time of at most 3650d");
	*field = (uint64_t)round(ns);
	return 0;
}

static int parse_time(uint64_t *field, const char *text, uint64_t bare, struct weft_buf *why)
{
	double ns = take_quantity(&text, time_units, bare);

	return store_time(field, ns, text, why);
}

int parse_seconds(void *field, const char *text, struct weft_buf *why)
{
	return parse_time(field, text, WEFT_SEC, why);
}

int parse_microseconds(void *field, const char *text, struct weft_buf *why)
{
	return parse_time(field, text, WEFT_USEC, why);
}

int parse_delay(void *field, const char *text, struct weft_buf *why)
{
	double first = take_quantity(&text, time_units, WEFT_SEC), second = first;
	uint64_t one, other;
	int err;

	if (take_word(&text, "-") || take_word(&text, ":"))
		second = take_quantity(&text, time_units, WEFT_SEC);
	err = store_time(&one, first, text, why) ?: store_time(&other, second, text, why);
	if (!err)
		*(struct delay *)field = (struct delay){ min(one, other), max(one, other) };
	return err;
}
