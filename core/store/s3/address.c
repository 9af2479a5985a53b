/* Reading the URL of an S3-compatible bucket. */
#include "store/s3/address.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/clock.h>

#include "lib/compiler.h"
#include "net/fields.h"

#define EXPECTED "expected https://[KEY:SECRET@]HOST[:PORT]/BUCKET[/PREFIX] or s3://BUCKET[/PREFIX]"
#define DEFAULT_REGION "us-east-1"
#define DEFAULT_TIMEOUT_MS 10000
#define MAX_TIMEOUT_MS 3600000
#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

static struct s3_address chosen;

/* Return: what is before the first @end in @text, or all of it; @text is left with what is after. */
static struct weft_str cut(struct weft_str *text, char end)
{
	const char *found = memchr(text->data, end, text->len);
	struct weft_str before = { text->data, found ? (size_t)(found - text->data) : text->len };

	weft_advance(text, before.len + !!found);
	return before;
}

static bool is_made_of(struct weft_str text, const char *allowed)
{
	for (size_t i = 0; i < text.len; i++) {
		if (!strchr(allowed, text.data[i]))
			return false;
	}
	return text.len;
}

static bool is_segment(struct weft_str text)
{
	return is_made_of(text, WORD) && !is_made_of(text, ".");
}

/* Return: false if it is too long, or could not stand in a header. */
static bool copy(char *to, size_t size, struct weft_str text, bool decode)
{
	size_t len = 0;

	for (size_t i = 0; i < text.len; i++) {
		unsigned char c = text.data[i];

		if (decode && c == '%' && i + 2 < text.len &&
		    isxdigit((unsigned char)text.data[i + 1]) &&
		    isxdigit((unsigned char)text.data[i + 2])) {
			c = strtoul((char[]){ text.data[i + 1], text.data[i + 2], 0 }, NULL, 16);
			i += 2;
		}
		if (c <= ' ' || c > '~' || len == size - 1)
			return false;
		to[len++] = (char)c;
	}
	to[len] = '\0';
	return true;
}

#define COPY(array, text, decode) copy(array, sizeof(array), text, decode)

/* A value that was read from a file often has a line's end after it. */
static struct weft_str trimmed(const char *text)
{
	struct weft_str rest = weft_str_of(text ? text + strspn(text, " \t") : "");

	while (rest.len && isspace((unsigned char)rest.data[rest.len - 1]))
		rest.len--;
	return rest;
}

static const char *read_options(struct s3_address *address, struct weft_str query, bool *virtual)
{
	while (query.len) {
		struct weft_str value = cut(&query, '&'), name = cut(&value, '=');
		int64_t number = weft_parse_length(value);

		if (weft_str_equal(name, WEFT_STR("region")) && COPY(address->region, value, false))
			continue;
		if (weft_str_equal(name, WEFT_STR("timeout-ms")) && number > 0 &&
		    number <= MAX_TIMEOUT_MS)
			address->timeout = number * WEFT_MSEC;
		else if (weft_str_equal(name, WEFT_STR("addressing")) &&
			 (weft_str_equal(value, WEFT_STR("virtual")) ||
			  weft_str_equal(value, WEFT_STR("path"))))
			*virtual = value.data[0] == 'v';
		else
			return "after '?' it may have region=NAME, timeout-ms=N and addressing=path or virtual";
	}
	return NULL;
}

static const char *read_credentials(struct s3_address *address, struct weft_str given,
				    char *(*variable)(const char *name))
{
	struct weft_str secret = given, id = cut(&secret, ':'), token = WEFT_STR("");

	if (!given.len) {
		id = trimmed(variable("AWS_ACCESS_KEY_ID"));
		secret = trimmed(variable("AWS_SECRET_ACCESS_KEY"));
		token = trimmed(variable("AWS_SESSION_TOKEN"));
	}
	if (!id.len || !secret.len)
		return "it needs credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or put KEY:SECRET@ before the host";
	if (!COPY(address->id, id, given.len) || !COPY(address->secret, secret, given.len) ||
	    !COPY(address->token, token, false))
		return "its credentials are too long, or are not ASCII without spaces";
	return NULL;
}

static bool read_scheme(struct s3_address *address, struct weft_str *url)
{
	address->https = weft_skip_prefix(url, WEFT_STR("https://"));
	return address->https || weft_skip_prefix(url, WEFT_STR("http://"));
}

/* @bucket goes before the host, unless it is empty. */
static bool read_authority(struct s3_address *address, struct weft_str text, struct weft_str bucket)
{
	bool is_ipv6 = weft_skip_prefix(&text, WEFT_STR("["));
	struct weft_str host = cut(&text, is_ipv6 ? ']' : ':');
	int64_t usual = address->https ? 443 : 80, port = usual;
	size_t len;

	if (!is_made_of(host, is_ipv6 ? "0123456789abcdefABCDEF:." : WORD) ||
	    (is_ipv6 && (bucket.len || (text.len && !weft_skip_prefix(&text, WEFT_STR(":"))))))
		return false;
	if (text.len)
		port = weft_parse_length(text);
	len = snprintf(address->host, sizeof(address->host),
		       is_ipv6 ? "%.*s%s[%.*s]" : "%.*s%s%.*s", (int)bucket.len, bucket.data,
		       bucket.len ? "." : "", (int)host.len, host.data);
	if (port < 1 || port > UINT16_MAX || len >= sizeof(address->host))
		return false;
	address->port = port;
	memcpy(address->authority, address->host, len + 1);
	if (port != usual)
		snprintf(address->authority + len, sizeof(":65535"), ":%u", address->port);
	return true;
}

static const char *read_endpoint(struct s3_address *address, struct weft_str bucket,
				 char *(*variable)(const char *name))
{
	struct weft_str url = trimmed(variable("AWS_ENDPOINT_URL_S3")), authority;
	char amazon[sizeof(address->region) + 32];

	snprintf(amazon, sizeof(amazon), "https://s3.%s.amazonaws.com", address->region);
	url = url.len ? url : trimmed(variable("AWS_ENDPOINT_URL"));
	url = url.len ? url : weft_str_of(amazon);
	authority = read_scheme(address, &url) ? cut(&url, '/') : WEFT_STR("");
	if (url.len || !read_authority(address, authority, bucket))
		return "expected AWS_ENDPOINT_URL to be https://HOST[:PORT]";
	return NULL;
}

static bool read_root(struct s3_address *address, struct weft_str path)
{
	size_t len = 0;

	while (path.len) {
		struct weft_str segment = cut(&path, '/');

		if (!is_segment(segment) || len + segment.len + 1 >= sizeof(address->root))
			return false;
		*(char *)mempcpy(address->root + len, segment.data, segment.len) = '/';
		len += segment.len + 1;
	}
	return true;
}

static bool settle_region(struct s3_address *address, char *(*variable)(const char *name))
{
	struct weft_str region = trimmed(variable("AWS_REGION"));

	region = region.len ? region : trimmed(variable("AWS_DEFAULT_REGION"));
	region = region.len ? region : WEFT_STR(DEFAULT_REGION);
	return (*address->region || COPY(address->region, region, false)) &&
	       is_made_of(weft_str_of(address->region), WORD);
}

const char *s3_address_parse(struct s3_address *address, const char *url,
			     char *(*variable)(const char *name))
{
	struct weft_str rest = trimmed(url), given = WEFT_STR(""), authority, bucket, path;
	bool by_name = weft_skip_prefix(&rest, WEFT_STR("s3://")), virtual = false;
	const char *at, *fault;

	*address = (struct s3_address){ .timeout = DEFAULT_TIMEOUT_MS * WEFT_MSEC };
	if (!by_name && !read_scheme(address, &rest))
		return EXPECTED;
	/* Nothing after the credentials has an '@', so a secret may be pasted with its slashes. */
	at = memrchr(rest.data, '@', rest.len);
	if (at) {
		given = (struct weft_str){ rest.data, at - rest.data };
		weft_advance(&rest, given.len + 1);
	}
	path = cut(&rest, '?');
	authority = by_name ? WEFT_STR("") : cut(&path, '/');
	bucket = cut(&path, '/');
	if (!is_segment(bucket) || bucket.len + 1 >= sizeof(address->base))
		return EXPECTED;
	if (!read_root(address, path))
		return "its prefix may have 254 letters, digits, '-', '_' and '.', between single slashes";
	fault = read_options(address, rest, &virtual);
	if (fault)
		return fault;
	if (!settle_region(address, variable))
		return "the region is not a name such as " DEFAULT_REGION;
	if (!virtual) {
		snprintf(address->base, sizeof(address->base), "/%.*s", (int)bucket.len,
			 bucket.data);
		bucket.len = 0;
	}
	if (by_name)
		fault = read_endpoint(address, bucket, variable);
	else if (!read_authority(address, authority, bucket))
		fault = EXPECTED;
	return fault ?: read_credentials(address, given, variable);
}

const char *s3_choose(const char *url)
{
	return s3_address_parse(&chosen, url, getenv);
}

const struct s3_address *s3_chosen(void)
{
	return chosen.port ? &chosen : NULL;
}
