/*
 * Whether a shared cache may keep a response, and for how long (RFC 9111, as Cloudflare applies
 * it). These are pure functions, for any thread. None takes long for the headers that it accepts.
 */
#ifndef WEFT_WORKERS_CACHE_FRESHNESS_H
#define WEFT_WORKERS_CACHE_FRESHNESS_H

#include <weft/http.h>

/* A response whose names and values come to more than this is not kept. */
#define FRESHNESS_MAX_HEAD ((size_t)128 << 10)
#define FRESHNESS_MAX_WITHHELD 16

/**
 * struct freshness - its times are in seconds
 * @storable: it takes the place of an older entry, even if it is too old to be used itself
 * @age:      how old it was when it came
 * @left:     how much longer it may be used, or 0
 * @withheld: the headers that Cache-Control keeps out of the cache, as in private=Set-Cookie
 */
struct freshness {
	bool storable;
	uint32_t age, left;
	size_t withheld_count;
	struct weft_str withheld[FRESHNESS_MAX_WITHHELD];
};

/**
 * freshness_judge() - fill in @freshness, which then points into the text of the headers
 * @authorized: its request had an Authorization header
 * @now:        seconds since 1970
 */
void freshness_judge(struct freshness *freshness, const struct weft_http_response *response,
		     bool authorized, int64_t now);

bool freshness_withholds(const struct freshness *freshness, struct weft_str name);

/** freshness_date() - a header's date as seconds since 1970, or -1 if it is none or is earlier */
int64_t freshness_date(struct weft_str text);

#endif
