/* Reading Cache-Control, Expires and Age. */
#include "workers/cache/freshness.h"

#include <ctype.h>

#include "js/date_parse.h"
#include "lib/compiler.h"
#include "net/fields.h"

#define MINUTES 60
#define LONGEST_DATE 64

/* A lifetime is -1 if it is not given. @shareable lets the answer to an authorized request be kept. */
struct directives {
	int64_t max_age, s_maxage;
	bool present, forbidden, no_cache, shareable;
};

/* Return: the seconds that @text begins with, or 0. RFC 9111 has larger numbers count as 2^31. */
static int64_t parse_seconds(struct weft_str text)
{
	int64_t seconds = 0;

	for (size_t i = 0; i < text.len && isdigit((unsigned char)text.data[i]); i++)
		seconds = min(seconds * 10 + text.data[i] - '0', (int64_t)1 << 31);
	return seconds;
}

int64_t freshness_date(struct weft_str text)
{
	bool is_local;
	double ms;

	/* Date.parse() also takes a bare number for a date, which is how "Expires: 0" says never. */
	if (text.len > LONGEST_DATE || !text.len || !memchr(text.data, ':', text.len))
		return -1;
	ms = js_date_parse(text.data, text.len, false, &is_local);
	return ms >= 0 ? (int64_t)(ms / 1000) : -1;
}

/* Takes the first directive off @list, which is not empty. A quoted @value may have commas in it. */
static void take_directive(struct weft_str *list, struct weft_str *name, struct weft_str *value)
{
	const char *at = list->data, *end = at + list->len, *equals = NULL;
	bool quoted = false;

	for (; at < end && (quoted || (*at != ',' && *at != ';')); at++) {
		quoted ^= *at == '"';
		if (*at == '=' && !equals)
			equals = at;
	}
	*name = weft_trimmed(list->data, equals ?: at);
	*value = weft_trimmed(equals ? equals + 1 : at, at);
	if (value->len > 1 && value->data[0] == '"' && value->data[value->len - 1] == '"')
		*value = weft_trimmed(value->data + 1, value->data + value->len - 1);
	weft_advance(list, at - list->data + (at < end));
}

/* Return: false if @names is empty, so that it stands for the whole response, or is too long. */
static bool withhold(struct freshness *freshness, struct weft_str names)
{
	size_t before = freshness->withheld_count;
	struct weft_str name;

	while (weft_next_item(&names, &name)) {
		if (freshness->withheld_count == FRESHNESS_MAX_WITHHELD)
			return false;
		freshness->withheld[freshness->withheld_count++] = name;
	}
	return freshness->withheld_count > before;
}

#define is(text, literal) weft_str_iequal(text, WEFT_STR(literal))

static void read_directives(struct freshness *freshness, struct directives *found,
			    struct weft_str list)
{
	found->present = true;
	while (list.len) {
		struct weft_str name, value;

		take_directive(&list, &name, &value);
		if (is(name, "max-age"))
			found->max_age = parse_seconds(value);
		else if (is(name, "s-maxage"))
			found->s_maxage = parse_seconds(value);
		else if (is(name, "no-store"))
			found->forbidden = true;
		else if (is(name, "private"))
			found->forbidden |= !withhold(freshness, value);
		else if (is(name, "no-cache"))
			found->no_cache |= !withhold(freshness, value);
		found->shareable |=
			is(name, "public") || is(name, "s-maxage") || is(name, "must-revalidate");
	}
}

/* Return: the lifetime of a response that states none, or -1 if its @status is never kept. */
static int64_t default_lifetime(int status)
{
	switch (status) {
	case 200:
	case 301:
		return (int64_t)120 * MINUTES;
	case 302:
	case 303:
		return (int64_t)20 * MINUTES;
	case 404:
	case 410:
		return (int64_t)3 * MINUTES;
	case 203:
	case 204:
	case 300:
	case 307:
	case 308:
	case 405:
	case 414:
	case 501:
		return 0;
	default:
		return -1;
	}
}

static struct weft_str value_of(const struct weft_http_response *response, const char *name)
{
	const struct weft_http_header *header =
		weft_http_find(&response->content, weft_str_of(name));

	return header ? header->value : (struct weft_str){ 0 };
}

static int64_t lifetime_of(const struct weft_http_response *response,
			   const struct directives *found, int64_t now)
{
	struct weft_str expires = value_of(response, "expires");
	int64_t date;

	if (found->no_cache || (!found->present && is(value_of(response, "pragma"), "no-cache")))
		return 0;
	if (found->s_maxage >= 0)
		return found->s_maxage;
	if (found->max_age >= 0)
		return found->max_age;
	if (!expires.data)
		return default_lifetime(response->status);
	/* Both dates are by the sender's clock, which need not agree with this one. */
	date = freshness_date(value_of(response, "date"));
	return min(freshness_date(expires) - (date < 0 ? now : date), (int64_t)1 << 31);
}

bool freshness_withholds(const struct freshness *freshness, struct weft_str name)
{
	for (size_t i = 0; i < freshness->withheld_count; i++) {
		if (weft_str_iequal(freshness->withheld[i], name))
			return true;
	}
	return false;
}

void freshness_judge(struct freshness *freshness, const struct weft_http_response *response,
		     bool authorized, int64_t now)
{
	struct directives found = { .max_age = -1, .s_maxage = -1 };
	size_t size = response->reason.len;

	*freshness = (struct freshness){ 0 };
	for (size_t i = 0; i < response->content.header_count; i++) {
		const struct weft_http_header *header = &response->content.headers[i];

		size += header->name.len + header->value.len;
		if (size > FRESHNESS_MAX_HEAD)
			return;
		if (is(header->name, "cache-control"))
			read_directives(freshness, &found, header->value);
	}
	if (size > FRESHNESS_MAX_HEAD || found.forbidden || (authorized && !found.shareable) ||
	    default_lifetime(response->status) < 0)
		return;
	if (value_of(response, "set-cookie").data &&
	    !freshness_withholds(freshness, WEFT_STR("set-cookie")))
		return;
	freshness->storable = true;
	freshness->age = parse_seconds(value_of(response, "age"));
	freshness->left = max(lifetime_of(response, &found, now) - freshness->age, (int64_t)0);
}
