/* Reading redis://[[USER:]PASSWORD@]HOST[:PORT][/DATABASE]. */
#include "store/redis_url.h"

#include <ctype.h>
#include <stdlib.h>

#include "lib/compiler.h"

#define DEFAULT_PORT 6379
#define MAX_DATABASE 1000000
#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

static const struct {
	const char *prefix;
	bool secure;
} schemes[] = {
	{ "redis://", false },
	{ "rediss://", true },
	{ "valkey://", false },
	{ "valkeys://", true },
};

/* As in any URL, a "%" that begins no escape stands for itself. */
static bool decode(char out[REDIS_MAX_SECRET + 1], const char *at, const char *end)
{
	for (size_t len = 0; at < end; len++, at++) {
		if (len == REDIS_MAX_SECRET)
			return false;
		out[len] = *at;
		if (*at == '%' && end - at > 2 && isxdigit((unsigned char)at[1]) &&
		    isxdigit((unsigned char)at[2])) {
			out[len] = (char)strtoul((char[]){ at[1], at[2], '\0' }, NULL, 16);
			at += 2;
		}
		if (!out[len])
			return false;
	}
	return true;
}

static bool take_credentials(struct redis_url *url, const char *at, const char *end)
{
	const char *colon = memchr(at, ':', end - at);

	return (!colon || decode(url->user, at, colon)) &&
	       decode(url->password, colon ? colon + 1 : at, end);
}

static bool take_host(struct redis_url *url, const char **text)
{
	bool bracketed = **text == '[';
	const char *start = *text + bracketed;
	size_t len = strspn(start, bracketed ? "0123456789abcdefABCDEF:." : HOST_CHARACTERS);

	if (!len || len >= WEFT_DNS_MAX_NAME || (bracketed && start[len] != ']'))
		return false;
	memcpy(url->host, start, len);
	*text = start + len + bracketed;
	return true;
}

/* Return: -1 unless a number up to @most comes next. */
static long take_number(const char **text, long most)
{
	char *end;
	long number = isdigit((unsigned char)**text) ? strtol(*text, &end, 10) : -1;

	if (number < 0 || number > most)
		return -1;
	*text = end;
	return number;
}

const char *redis_url_parse(struct redis_url *url, const char *text)
{
	/* The last one counts, so that a password with "@" or "/" works without escapes. */
	const char *at = strrchr(text, '@');
	long port = DEFAULT_PORT, database = 0;
	size_t i = 0;

	while (strncasecmp(text, schemes[i].prefix, strlen(schemes[i].prefix)) != 0) {
		if (++i == ARRAY_SIZE(schemes))
			return "it must begin with redis:// or rediss://";
	}
	*url = (struct redis_url){ .secure = schemes[i].secure };
	text += strlen(schemes[i].prefix);
	if (at && !take_credentials(url, text, at))
		return "its user or its password has a NUL, or more than 1024 bytes";
	text = at ? at + 1 : text;
	if (!take_host(url, &text))
		return "it needs a host's name or address, as in redis://db.internal:6379";
	if (*text == ':' && (text++, port = take_number(&text, UINT16_MAX)) < 1)
		return "its port must be a number from 1 to 65535";
	if (*text == '/' && *++text)
		database = take_number(&text, MAX_DATABASE);
	if (database < 0 || *text)
		return "only a database's number may follow its port, as in redis://db:6379/2";
	url->port = (uint16_t)port;
	url->database = (unsigned int)database;
	return NULL;
}
