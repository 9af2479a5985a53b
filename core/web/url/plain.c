/*
 * Most URLs that a server meets are http or https, and already in their serialised form. This finds
 * their parts in one pass, with no allocation, and leaves anything doubtful to the full parser.
 */
#include "web/url/url_internal.h"

/* The characters that the parser leaves alone in both a path and a query. */
static const bool is_target_char[256] = {
	['!'] = 1, ['$' ... '&'] = 1, ['(' ... ';'] = 1, ['='] = 1, ['?' ... '['] = 1,
	[']'] = 1, ['_'] = 1,	      ['a' ... 'z'] = 1, ['~'] = 1,
};

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
	return c >= 'a' && c <= 'z';
}

static struct weft_str span(const char *start, const char *end)
{
	return (struct weft_str){ start, end - start };
}

static bool skip_prefix(const char **at, const char *end, struct weft_str prefix)
{
	if ((size_t)(end - *at) < prefix.len || memcmp(*at, prefix.data, prefix.len) != 0)
		return false;
	*at += prefix.len;
	return true;
}

/* Returns a decimal number of at most @limit that has no leading zero, or -1. */
static int read_number(const char **at, const char *end, int limit)
{
	const char *start = *at;
	int number = 0;

	while (*at < end && is_digit(**at) && number <= limit)
		number = number * 10 + *(*at)++ - '0';
	return *at == start || number > limit || (*start == '0' && *at - start > 1) ? -1 : number;
}

static bool skip_ipv4(const char **at, const char *end)
{
	for (int i = 0; i < 4; i++) {
		if ((i && !skip_prefix(at, end, WEFT_STR("."))) || read_number(at, end, 255) < 0)
			return false;
	}
	return true;
}

/* With each label starting with a letter it is no number, and without "--" it is no Punycode. */
static bool skip_domain(const char **at, const char *end)
{
	char before = '.';

	for (; *at < end && **at != ':' && **at != '/'; before = *(*at)++) {
		char c = **at;

		if (is_letter(c))
			continue;
		if (before == '.' || !(is_digit(c) || c == '.' || (c == '-' && before != '-')))
			return false;
	}
	return before != '.';
}

bool web_url_is_plain_target(struct weft_str target)
{
	char before = '\0';

	for (size_t i = 0; i < target.len; before = target.data[i++]) {
		unsigned char c = target.data[i];

		/* A segment that starts with either may be "." or "..". */
		if (!is_target_char[c] || (before == '/' && (c == '.' || c == '%')))
			return false;
	}
	return target.len && target.data[0] == '/';
}

bool web_url_split_plain(struct weft_str url, struct web_url_parts *parts)
{
	const char *at = url.data, *end = at + url.len, *host, *colon, *query;
	bool https = skip_prefix(&at, end, WEFT_STR("https://"));
	struct weft_str nothing = { url.data, 0 };
	int port;

	if (!https && !skip_prefix(&at, end, WEFT_STR("http://")))
		return false;
	host = at;
	if (!(at < end && is_digit(*at) ? skip_ipv4(&at, end) : skip_domain(&at, end)))
		return false;
	colon = at;
	if (skip_prefix(&at, end, WEFT_STR(":"))) {
		port = read_number(&at, end, UINT16_MAX);
		if (port < 0 || port == (https ? 443 : 80))
			return false;
	}
	if (!web_url_is_plain_target(span(at, end)))
		return false;

	query = memchr(at, '?', end - at) ?: end;
	*parts = (struct web_url_parts){
		.href = url,
		.protocol = span(url.data, host - strlen("//")),
		.username = nothing,
		.password = nothing,
		.host = span(host, at),
		.hostname = span(host, colon),
		.port = colon < at ? span(colon + 1, at) : nothing,
		.pathname = span(at, query),
		.search = end - query > 1 ? span(query, end) : nothing,
		.hash = nothing,
		.target = span(at, end),
		.bare = url,
	};
	return true;
}
