/* Any text is refused, or gives a host and a port, and strings that end within their arrays. */
#include "store/redis_url.h"
#include "fuzz.h"

static void fuzz(struct weft_str input)
{
	struct redis_url url;

	if (!redis_url_parse(&url, input.data)) {
		assert(*url.host && strlen(url.host) < WEFT_DNS_MAX_NAME && url.port);
		assert(!url.user[REDIS_MAX_SECRET] && !url.password[REDIS_MAX_SECRET]);
		assert(!strchr(url.host, '@'));
	}
}
